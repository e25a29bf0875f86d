//! Destination-tag routing: each stage reads one digit of the destination.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::shape_for;
use crate::routing::{Algorithm, Choice, Choices, Context, Head, RouteState, Routing};
use crate::topology::indirect::{Field, Multistage};
use crate::units::{NodeId, PortId, VcMask};

pub(super) const ALGORITHM: Algorithm = Algorithm {
    names: &["destination-tag", "dest-tag"],
    summary: "Butterfly, omega and Beneš networks: a digit of the destination at each stage, after \
              random ports in any extra stages.",
    keys: &[],
    build: |_, context| {
        let needs = "a butterfly, omega or Beneš network";
        let shape = shape_for(context, "destination-tag routing", needs)?;
        Ok(Arc::new(DestinationTag::new(context, shape)))
    },
};

/// Where a stage finds its port: in the state, in the destination's row, or else at the exit.
#[derive(Clone, Copy)]
struct Stage {
    drawn: Field,
    tag: Field,
    is_last: bool,
}

/// The state holds a digit for each free stage still ahead: the port to take there.
struct DestinationTag {
    shape: Multistage,
    stages: Vec<Stage>,
    /// By node, the digits of its row and its port.
    exits: Vec<(u32, PortId)>,
    paths: u64,
    any_vc: VcMask,
}

impl DestinationTag {
    fn new(context: &Context, shape: Multistage) -> Self {
        let topology = &context.topology;
        let last = shape.stage_of(topology.routers() - 1);
        let stage = |stage| Stage {
            drawn: if stage < shape.free_stages() {
                shape.rows().field(stage)
            } else {
                Field::default()
            },
            tag: shape.tag_field(stage).unwrap_or_default(),
            is_last: stage == last,
        };
        let exits = (0..topology.nodes()).map(|node| topology.exit(node));
        Self {
            stages: (0..=last).map(stage).collect(),
            exits: exits.map(|exit| (shape.row_of(exit.router), exit.port)).collect(),
            paths: shape.paths().into(),
            any_vc: VcMask::all(context.vcs),
            shape,
        }
    }
}

impl Routing for DestinationTag {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let Stage { drawn, tag, is_last } = self.stages[self.shape.stage_of(head.router)];
        let ((row, exit_port), ports) = (self.exits[head.destination as usize], head.state as u32);
        let port =
            select_unpredictable(is_last, exit_port, (drawn.of(ports) | tag.of(row)) as PortId);
        choices.push(Choice::new(port, self.any_vc, (ports & !drawn.bits).into()));
    }

    fn starts(&self, _source: NodeId, _destination: NodeId) -> u64 {
        self.paths
    }

    fn start(&self, _source: NodeId, _destination: NodeId, index: u64) -> RouteState {
        self.shape.rows().packed(index as u32).into()
    }
}
