//! A routing's VCs as sets of a link's, which may be unequal and may overlap.

use std::sync::Arc;

use super::{Choices, Context, Head, RouteState, Routing, Selector};
use crate::settings::Settings;
use crate::units::{NodeId, VcMask};
use crate::{Error, Result};

crate::keys! {
    /// Lists of VCs, such as `[[0, 1, 2], [3]]`. The algorithm routes as if a link had one VC for
    /// each list, and a packet takes any VC of that list. Lists that overlap can deadlock.
    VC_SETS: Vec<Vec<u32>> = "routing.vc_sets";
}

struct OnSets {
    routing: Arc<dyn Routing>,
    /// By the routing's VC.
    sets: Vec<VcMask>,
}

/// Builds a routing, on the sets of VCs that the settings give if there are any.
pub(super) fn around(
    settings: &mut Settings,
    context: &Context,
    build: impl FnOnce(&mut Settings, &Context) -> Result<Arc<dyn Routing>>,
) -> Result<Arc<dyn Routing>> {
    let Some(lists) = settings.optional(&VC_SETS)? else { return build(settings, context) };
    let sets = masks(&lists, context.vcs)?;
    let narrow = Context { vcs: sets.len() as u32, ..context.clone() };
    let routing = build(settings, &narrow).map_err(|error| match error.unplaced_setting() {
        Some("router.vcs") => {
            let cause = format!("the algorithm needs more VCs than {}", sets.len());
            VC_SETS.error(cause, "give a list for each VC that it needs")
        }
        _ => error,
    })?;
    Ok(Arc::new(OnSets { routing, sets }))
}

fn masks(lists: &[Vec<u32>], vcs: u32) -> Result<Vec<VcMask>> {
    if !(1..=VcMask::CAPACITY as usize).contains(&lists.len()) {
        let remedy = format!("give from 1 to {}", VcMask::CAPACITY);
        return Err(VC_SETS.error(format!("there are {} lists", lists.len()), remedy));
    }
    let remedy = format!("give each list some of the VCs from 0 to {}", vcs - 1);
    let mask = |list: &Vec<u32>| match list.iter().max() {
        None => Err(VC_SETS.error("a list is empty", &remedy)),
        Some(&vc) if vc >= vcs => Err(VC_SETS.error(format!("there is no VC {vc}"), &remedy)),
        Some(_) => Ok(list.iter().fold(VcMask::EMPTY, |set, &vc| set | VcMask::only(vc))),
    };
    lists.iter().map(mask).collect()
}

impl OnSets {
    fn on_link(&self, vcs: VcMask) -> VcMask {
        let sets = vcs.iter().filter_map(|vc| self.sets.get(vc as usize));
        sets.fold(VcMask::EMPTY, |all, &set| all | set)
    }
}

/// It has no [phases](Routing::phases), since two of them may now share a VC.
impl Routing for OnSets {
    fn route(&self, head: Head, choices: &mut Choices) {
        let known = choices.len();
        self.routing.route(head, choices);
        for choice in &mut choices[known..] {
            choice.vcs = self.on_link(choice.vcs);
        }
    }

    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        self.routing.starts(source, destination)
    }

    fn start(&self, source: NodeId, destination: NodeId, index: u64) -> RouteState {
        self.routing.start(source, destination, index)
    }

    fn entry_vcs(&self, destination: NodeId) -> Option<VcMask> {
        self.routing.entry_vcs(destination).map(|vcs| self.on_link(vcs))
    }

    fn selector(&self) -> Option<Selector> {
        self.routing.selector()
    }

    fn reads_arrival(&self) -> bool {
        self.routing.reads_arrival()
    }

    fn telling_sources(&self, destination: NodeId) -> Option<Vec<NodeId>> {
        self.routing.telling_sources(destination)
    }

    fn defect(&self) -> Option<Error> {
        self.routing.defect()
    }
}
