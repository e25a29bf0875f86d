//! Routing on any graph: shortest paths and up*/down*.

mod least_delay;
mod links;
mod order;
mod planner;
mod search;
mod tree;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ALGORITHM, Algorithm, Context, Routing};
use crate::settings::{Settings, Typed};
use crate::topology::Topology;
use crate::{Error, Result};
use links::Links;
use order::Order;
use planner::{NeedsLayers, Planner};

crate::keys! {
    /// The router at the top of the order that `up-down` and `layered` use, by number or name.
    /// Unless it is given, the best of several orders is taken.
    pub ROOT: toml::Value = "routing.root";
    /// How many up*/down* paths, each on its own share of the VCs, `up-down` may join into one
    /// route. The default is the fewest that reach every node, which is 1 on two-way links, or
    /// one for each VC where `up-down` stands in for `layered`.
    pub LAYERS: u32 = "routing.layers", range 1..=64;
    /// Which paths `shortest-path` takes: `balanced` (the fewest hops, spread over the links) or
    /// `least-delay` (ties going to the lower router number, as in BookSim's anynet; a link
    /// without a delay of its own counts as one cycle).
    PATHS: PathRule = "routing.paths", default "balanced";
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum PathRule {
    Balanced,
    LeastDelay,
}

impl Typed for PathRule {}

/// The entries of this folder. They all keep to working links.
pub const ALGORITHMS: &[Algorithm] = &[LAYERED, UP_DOWN, SHORTEST_PATH];

/// The default for a graph, and for any network with faults.
pub const LAYERED: Algorithm = Algorithm {
    names: &["layered", "layered-shortest-path", "balanced"],
    summary: "Any network: balanced shortest paths, spread over VC layers so that they cannot deadlock.",
    keys: KEYS,
    build: layered,
};

const UP_DOWN: Algorithm = Algorithm {
    names: &["up-down", "up*/down*", "up/down", "updown", "up*down*"],
    summary: "Any network: up towards a root and then down, which needs one VC on two-way links.",
    keys: &[],
    build: |settings, context| {
        let planner = Planner::new(context)?;
        up_down(settings, context, &planner, 1)
    },
};

const SHORTEST_PATH: Algorithm = Algorithm {
    names: &["shortest-path", "shortest-paths", "shortest"],
    summary: "Any network: balanced shortest paths on any VC, which can deadlock.",
    keys: &[],
    build: |settings, context| {
        let planner = Planner::new(context)?;
        if settings.get(&PATHS)? == PathRule::LeastDelay {
            return least_delay::LeastDelay::build(context, &planner.links);
        }
        let orders = [Order::flat(&planner.links)];
        planner.finish(planner.shortest(&orders, 1).ok().expect("a flat order has one level"))
    },
};

fn layered(settings: &mut Settings, context: &Context) -> Result<Arc<dyn Routing>> {
    let planner = Planner::new(context)?;
    let orders = orders(settings, &planner)?;
    if let Ok(plan) = planner.shortest(&orders, context.vcs) {
        return planner.finish(plan);
    }
    if settings.origin(&ALGORITHM).is_some() {
        let needed = planner.layers_for_shortest(&orders);
        context.need_vcs(needed, "keeping this network's shortest paths from deadlock")?;
    }
    // This puts the stand-in's name in the resolved settings.
    settings.get_or(&ALGORITHM, UP_DOWN.name().to_owned())?;
    up_down(settings, context, &planner, context.vcs)
}

fn up_down(
    settings: &mut Settings,
    context: &Context,
    planner: &Planner,
    usual_layers: u32,
) -> Result<Arc<dyn Routing>> {
    let orders = orders(settings, planner)?;
    let mut layers = settings.get_or(&LAYERS, usual_layers)?;
    context.need_vcs(layers, &format!("up*/down* in {layers} layers"))?;
    loop {
        match planner.legal(&orders, layers) {
            Ok(plan) => return planner.finish(plan),
            Err(NeedsLayers(needed)) if settings.origin(&LAYERS).is_some() => {
                let cause = format!("up*/down* needs {needed} layers to reach every node");
                return Err(LAYERS.error(cause, format!("give {needed}, and at least as many VCs")));
            }
            Err(NeedsLayers(needed)) => {
                context.need_vcs(needed, "keeping this network's one-way links from deadlock")?;
                layers = settings.get_or(&LAYERS, needed)?;
            }
        }
    }
}

fn orders(settings: &mut Settings, planner: &Planner) -> Result<Vec<Order>> {
    let Some(root) = settings.optional(&ROOT)? else { return Ok(planner.orders()) };
    let topology = planner.links.topology;
    let name = root.as_str().map_or_else(|| root.to_string(), str::to_owned);
    let works = |router: &_| !topology.faults().routers().contains(router);
    let root = topology.find_router(&name).filter(works).ok_or_else(|| {
        let remedy = format!("give one from 0 to {} that has not failed", topology.routers() - 1);
        ROOT.error(format!("there is no working router {name}"), remedy)
    })?;
    Ok(vec![Order::rooted(&planner.links.outgoing, root)])
}

/// An error that names two live nodes with no path from one to the other, if there are any.
pub(super) fn disconnection(topology: &Topology) -> Option<Error> {
    Links::new(topology).disconnection()
}
