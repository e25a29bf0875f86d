//! Source routing: the head carries its list of ports, and each router strips one.

use super::lists::{EMPTY, ListId, Lists};
use super::starts::{Starts, starts_from_field};
use super::{check_rows, each_diagram};
use crate::Result;
use crate::routing::{Choice, Choices, Context, Head, RouteState, Routing};

/// The front of a list of ports.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Front {
    /// The port and its VCs. The state is the rest of the list.
    choice: Choice,
    ports_left: u32,
}

/// A packet's state is a cursor in its list. Lists that end alike share their ends, so memory does
/// not grow with the length of the routes. No router looks at anything else.
pub struct SourceRoutes {
    fronts: Lists<Front>,
    starts: Starts,
    ports_per_flit: Option<u32>,
    most_ports: u32,
}

impl SourceRoutes {
    /// The routes of a routing that never offers more than one choice.
    pub fn compile(
        routing: &dyn Routing,
        context: &Context,
        ports_per_flit: Option<u32>,
    ) -> Result<Self> {
        let (fronts, starts) = (Lists::new(), Starts::new(context.topology.nodes()));
        let mut routes = Self { fronts, starts, ports_per_flit, most_ports: 0 };
        let mut states = Vec::new();
        each_diagram(routing, context, |destination, diagram| {
            let mut cursors = vec![EMPTY; diagram.steps().end as usize];
            for step in diagram.steps() {
                let Some((choice, next)) = diagram.choices(step).next() else { continue };
                let rest = cursors[next as usize];
                let ports_left = routes.ports_left(rest) + 1;
                let choice = Choice { state: rest.into(), ..choice };
                cursors[step as usize] = routes.fronts.insert(&[Front { choice, ports_left }]);
                routes.most_ports = routes.most_ports.max(ports_left);
            }
            for (source, steps) in diagram.starts() {
                states.clear();
                states.extend(steps.iter().map(|&step| cursors[step as usize]));
                routes.starts.set(source, destination, &states);
            }
            check_rows(routes.fronts.items().len())
        })?;
        routes.fronts.seal();
        routes.starts.enter_as(routing);
        routes.starts.seal();
        Ok(routes)
    }

    fn ports_left(&self, cursor: ListId) -> u32 {
        self.fronts.get(cursor).first().map_or(0, |front| front.ports_left)
    }
}

impl Routing for SourceRoutes {
    #[inline]
    fn route(&self, head: Head, choices: &mut Choices) {
        if let [front] = self.fronts.get(head.state as ListId) {
            choices.push(front.choice);
        }
    }

    starts_from_field!();

    fn header_flits(&self, start: RouteState) -> u32 {
        self.ports_per_flit.map_or(0, |ports| self.ports_left(start as ListId).div_ceil(ports))
    }

    fn most_header_flits(&self) -> u32 {
        self.ports_per_flit.map_or(0, |ports| self.most_ports.div_ceil(ports))
    }
}
