//! A routing whose chance and choice at the sources come out as a witness needs them.
//!
//! Past its first router a packet has all its choices, so one that is stuck there is truly stuck.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::flow::{Flow, Launch};
use crate::network::NetworkSpec;
use crate::routing::{Choices, Head, RouteState, Routing, Selector};
use crate::topology::{Port, Topology};
use crate::units::NodeId;

pub(super) struct Steered {
    topology: Arc<Topology>,
    routing: Arc<dyn Routing>,
    /// By the port at which a source's packets enter, and their destination.
    launches: FxHashMap<(Port, NodeId), Vec<Launch>>,
}

impl Steered {
    /// `None` if the routing leaves these flows neither chance nor choice.
    pub fn new(
        NetworkSpec { topology, routing, .. }: &NetworkSpec,
        flows: &[Flow],
    ) -> Option<Self> {
        let mut launches = FxHashMap::<_, Vec<_>>::default();
        let mut has_effect = false;
        for &Flow { source, destination, launch, .. } in flows {
            launches.entry((topology.entry(source)?, destination)).or_default().push(launch?);
            has_effect |= routing.starts(source, destination) > 1 || routing.selector().is_some();
        }
        has_effect.then(|| Self { topology: topology.clone(), routing: routing.clone(), launches })
    }

    fn launches(&self, source: NodeId, destination: NodeId) -> Option<&Vec<Launch>> {
        self.launches.get(&(self.topology.entry(source)?, destination))
    }
}

impl Routing for Steered {
    fn route(&self, head: Head, choices: &mut Choices) {
        self.routing.route(head, choices);
        let arrival = Port { router: head.router, port: head.arrival };
        if let Some(launches) = self.launches.get(&(arrival, head.destination)) {
            choices.retain(|choice| {
                let port = |launch: &Launch| launch.port.is_none_or(|port| port == choice.port);
                launches.iter().any(|launch| launch.start == head.state && port(launch))
            });
        }
    }

    fn starts(&self, source: NodeId, destination: NodeId) -> u64 {
        match self.launches(source, destination) {
            Some(launches) => launches.len() as u64,
            None => self.routing.starts(source, destination),
        }
    }

    fn start(&self, source: NodeId, destination: NodeId, index: u64) -> RouteState {
        match self.launches(source, destination) {
            Some(launches) => launches[index as usize].start,
            None => self.routing.start(source, destination, index),
        }
    }

    fn selector(&self) -> Option<Selector> {
        self.routing.selector()
    }

    fn header_flits(&self, start: RouteState) -> u32 {
        self.routing.header_flits(start)
    }

    fn most_header_flits(&self) -> u32 {
        self.routing.most_header_flits()
    }
}
