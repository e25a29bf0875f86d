//! Finds real packets for a trap, and an order in which they can all get to their places.
//!
//! A packet that fits its buffer holds one channel. The last to arrive needs a route that avoids
//! the channels of all the others, the one before it a route that avoids all but the last's, and so
//! on. Taking any packet that can be last never spoils the rest, so the search is greedy.

use std::collections::VecDeque;
use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};

use super::channels::{Channels, Vertex};
use super::explore::Routes;
use super::flow::{Flow, Launch};
use super::waits::{Trap, Wait};
use super::{Blocker, LinkRole, Witness};
use crate::units::{NodeId, VcMask};

/// The steps spent on one trap, beyond a look at the destinations that are known to cause its waits.
const SEARCH_STEPS: u64 = 1 << 22;

/// Whether packets must keep out of the channels that others have filled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Strict,
    /// The result is only traffic that is worth a try.
    Ignored,
}

struct Search<'a> {
    channels: &'a Channels<'a>,
    order: Order,
    /// The waits that have no packet yet, by their vertex.
    open: FxHashMap<Vertex, &'a Wait>,
    placed: FxHashMap<Vertex, Flow>,
}

/// The trap with its packets, if they can all be placed.
pub(super) fn place(channels: &Channels, trap: &Trap, order: Order) -> Option<Witness> {
    let (spec, sets) = (channels.spec, Mutex::default());
    let vcs = spec.router.classes.routing_vcs();
    let mut routes = Routes::new(&spec.topology, spec.routing.as_ref(), vcs, &sets);
    let packets = trap.waits.iter().filter(|wait| wait.cause.is_some());
    let open = packets.map(|wait| (wait.at, wait)).collect();
    let mut search = Search { channels, order, open, placed: FxHashMap::default() };

    let mut seen = FxHashSet::default();
    let known = trap.waits.iter().filter_map(|wait| Some(wait.cause?.destination));
    let known: Vec<NodeId> = known.filter(|&node| seen.insert(node)).collect();
    let others = spec.topology.live_nodes().filter(|node| !seen.contains(node));
    let destinations: Vec<NodeId> = known.iter().copied().chain(others).collect();

    let (mut steps, mut fruitless) = (0, 0);
    for (visit, &destination) in destinations.iter().cycle().enumerate() {
        let open = search.open.len();
        if open == 0 {
            break;
        } else if fruitless == destinations.len() || steps > SEARCH_STEPS {
            return None;
        }
        routes.explore(destination, u64::MAX)?;
        channels.classes().for_each(|class| search.place_along(&routes, class));
        fruitless = if search.open.len() < open { 0 } else { fruitless + 1 };
        steps += if visit < known.len() { 0 } else { routes.steps };
    }
    Some(search.into_witness(trap))
}

impl Search<'_> {
    /// Places what packets for one destination it can, each from a nearest source.
    fn place_along(&mut self, routes: &Routes, class: u8) {
        let own_vcs = VcMask::all(self.channels.spec.router.classes.own_vcs);
        let mut is_reached = vec![false; routes.decisions.len()];
        let mut reached = VecDeque::new();
        let mut reach = |decision: u32, flow: Flow, reached: &mut VecDeque<_>| {
            if !std::mem::replace(&mut is_reached[decision as usize], true) {
                reached.push_back((decision, flow));
            }
        };
        for entry in &routes.entries {
            let flow = Flow {
                source: entry.source,
                destination: routes.destination,
                class,
                launch: Some(Launch { start: entry.start, port: None }),
            };
            let link = routes.topology.injection_link(entry.source);
            self.enter(routes, link, own_vcs, entry.decision, flow);
            reach(entry.decision, flow, &mut reached);
        }
        while let Some((decision, flow)) = reached.pop_front() {
            let router = routes.decisions[decision as usize].router;
            for (way, &next) in routes.ways(decision).iter().zip(routes.nexts(decision)) {
                let link = routes.topology.output(router, way.port);
                let launch =
                    |launch: Launch| Launch { port: launch.port.or(Some(way.port)), ..launch };
                let flow = Flow { launch: flow.launch.map(launch), ..flow };
                if (next as usize) < routes.decisions.len()
                    && self.enter(routes, link, way.vcs, next, flow)
                {
                    reach(next, flow, &mut reached);
                }
            }
        }
    }

    /// Leaves a packet in each VC where one like it is needed. Returns whether one can pass.
    fn enter(&mut self, routes: &Routes, link: u32, vcs: VcMask, then: u32, flow: Flow) -> bool {
        let router = routes.decisions[then as usize].router;
        let mut can_pass = self.order == Order::Ignored;
        for vertex in self.channels.on_link(link, vcs, flow.class) {
            let wanted = || self.channels.wanted(router, routes.ways(then), flow.class);
            match self.open.get(&vertex) {
                Some(wait) if wanted().as_ref() != Some(&wait.wanted) => continue,
                Some(_) => {
                    self.open.remove(&vertex);
                    self.placed.insert(vertex, flow);
                }
                None => {}
            }
            can_pass = true;
        }
        can_pass
    }

    fn into_witness(self, trap: &Trap) -> Witness {
        let channels = self.channels;
        let blocker = |wait: &Wait| {
            let flow = self.placed.get(&wait.at);
            let destination = match channels.place(wait.at).link {
                LinkRole::ToNode(node) => node,
                _ => flow.expect("every channel has its packet").destination,
            };
            Blocker {
                source: flow.map(|flow| flow.source),
                destination,
                holds: channels.places(wait.at).collect(),
                wants: wait.wanted.iter().flat_map(|&vertex| channels.places(vertex)).collect(),
            }
        };
        let mut flows: Vec<Flow> = self.placed.values().copied().collect();
        flows.sort_unstable();
        flows.dedup();
        let cycle = &trap.waits[..trap.cycle_length];
        Witness {
            cycle: cycle.iter().map(|wait| channels.place(wait.at)).collect(),
            blockers: trap.waits.iter().map(blocker).collect(),
            is_simulated: false,
            involves_replies: trap.waits.iter().any(|wait| wait.cause.is_none()),
            flows,
        }
    }
}
