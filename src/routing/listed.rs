//! A simple routing's ports on a small network, listed beforehand. A look-up takes less than half
//! the instructions of working a port out.

use std::sync::Arc;

use super::function::PortList;
use super::{Choice, Choices, Context, Head, Routing};
use crate::Error;
use crate::units::{NodeId, VcMask};

/// A longer list would push the engine's own tables out of the first-level cache.
const MOST_BYTES: u64 = 1 << 13;

/// The same routing, listed if it is small enough and every head has one port, on any VC. It must
/// have no state, and ignore the port of arrival.
pub(super) fn if_small(routing: impl Routing + 'static, context: &Context) -> Arc<dyn Routing> {
    let (routers, nodes) = (context.topology.routers(), context.topology.nodes());
    if u64::from(routers) * u64::from(nodes) > MOST_BYTES {
        return Arc::new(routing);
    }
    let any_vc = VcMask::all(context.vcs);
    let port = |cell| {
        let head = Head { router: cell / nodes, arrival: 0, destination: cell % nodes, state: 0 };
        let mut choices = Choices::new();
        routing.route(head, &mut choices);
        let port = u8::try_from(choices.first()?.port).ok()?;
        (choices[..] == [Choice::new(port.into(), any_vc, 0)]).then_some(port)
    };
    match (0..routers * nodes).map(port).collect() {
        Some(ports) => Arc::new(Listed { list: PortList { ports, nodes, any_vc }, routing }),
        None => Arc::new(routing),
    }
}

struct Listed<R> {
    list: PortList,
    routing: R,
}

impl<R: Routing> Routing for Listed<R> {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let (vcs, exit) = self.list.lookup()(head.router, head.destination);
        choices.push(Choice::new(exit.port(), vcs, 0));
    }

    fn port_list(&self) -> Option<&PortList> {
        Some(&self.list)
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
