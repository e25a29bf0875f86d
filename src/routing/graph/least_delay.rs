//! Paths of least link delay, with ties broken by router number as in BookSim's anynet.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;
use std::sync::Arc;

use rayon::prelude::*;

use super::links::Links;
use super::search::NO_PORT;
use crate::memory;
use crate::routing::{Choice, Choices, Context, Head, Routing};
use crate::topology::Topology;
use crate::units::{PortId, RouterId, VcMask};
use crate::{Error, Result};

/// The most routers times one-way links, which is the work of one search from each.
const MOST_WORK: u64 = 1 << 32;

pub struct LeastDelay {
    topology: Arc<Topology>,
    /// By router, a port towards each router that has nodes.
    ports: Vec<PortId>,
    columns: usize,
    column_of_router: Vec<u32>,
    any_vc: VcMask,
    disconnection: Option<Error>,
}

impl LeastDelay {
    pub fn build(context: &Context, links: &Links) -> Result<Arc<dyn Routing>> {
        if links.routers() as u64 * links.outgoing.links() > MOST_WORK {
            let cause = format!("it is limited to {MOST_WORK} routers times one-way links");
            return Err(super::PATHS.error(cause, "use `balanced`"));
        }
        let topology = Arc::clone(&context.topology);
        let mut delays = vec![1; topology.link_ids() as usize];
        for (&link, timing) in topology.timings() {
            // Routers that were no distance apart could pass a packet back and forth.
            delays[link as usize] = timing.cycles.unwrap_or(1).max(1);
        }
        let mut column_of_router = vec![0; links.routers()];
        (0..)
            .zip(&links.exits)
            .for_each(|(column, &exit)| column_of_router[exit as usize] = column);
        let columns = links.exits.len();
        let bytes = links.routers() * columns * size_of_val(&NO_PORT);
        memory::ensure(bytes as u64, "routing on this graph", "use a smaller network")?;
        let mut ports = vec![NO_PORT; links.routers() * columns];
        ports.par_chunks_mut(columns.max(1)).enumerate().for_each(|(router, row)| {
            let first_ports = first_ports(links, &delays, router as RouterId);
            row.iter_mut()
                .zip(&links.exits)
                .for_each(|(cell, &to)| *cell = first_ports[to as usize]);
        });
        let (any_vc, disconnection) = (VcMask::all(context.vcs), links.disconnection());
        let routing = Self { topology, ports, columns, column_of_router, any_vc, disconnection };
        Ok(Arc::new(routing))
    }
}

/// The first port of the path to each router, by Dijkstra's search. Of two equal paths, the one
/// whose last hop leaves the nearer router wins, and then the one that leaves the lower number.
fn first_ports(links: &Links, delays: &[u32], start: RouterId) -> Vec<PortId> {
    let mut ports = vec![NO_PORT; links.routers()];
    let mut distances = vec![u64::MAX; links.routers()];
    distances[start as usize] = 0;
    let mut frontier = BinaryHeap::from([Reverse((0, start))]);
    while let Some(Reverse((distance, router))) = frontier.pop() {
        if distance > distances[router as usize] {
            continue;
        }
        for next in links.outgoing.of(router) {
            let link = links.topology.output(router, next.port);
            let further = distance + u64::from(delays[link as usize]);
            if further < distances[next.router as usize] {
                distances[next.router as usize] = further;
                ports[next.router as usize] =
                    if router == start { next.port } else { ports[router as usize] };
                frontier.push(Reverse((further, next.router)));
            }
        }
    }
    ports
}

impl Routing for LeastDelay {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let exit = self.topology.exit(head.destination);
        let column = self.column_of_router[exit.router as usize] as usize;
        let onward = self.ports[head.router as usize * self.columns + column];
        let port = select_unpredictable(head.router == exit.router, exit.port, onward);
        if port != NO_PORT {
            choices.push(Choice::new(port, self.any_vc, 0));
        }
    }

    fn defect(&self) -> Option<Error> {
        self.disconnection.clone()
    }
}
