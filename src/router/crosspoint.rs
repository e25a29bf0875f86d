//! Where a connection crosses the switch.

use super::RouterSettings;
use super::arbiter::Seat;
use super::hops::{Hop, HopId};
use crate::table::{Records, Table};
use crate::units::Divisor;

/// The switch input and output that a hop uses, and how each sees the other.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Crosspoint {
    pub input: u32,
    pub output: u32,
    pub at_input: Seat,
    pub at_output: Seat,
}

/// The switch inputs and outputs of each port.
#[derive(Debug)]
pub(crate) struct Speedup {
    inputs: Divisor,
    outputs: Divisor,
    /// By hop, from when it asks for a VC. Empty if each port has one input and one output.
    crosspoints: Table<Crosspoint>,
}

impl Crosspoint {
    /// In a switch with one input and one output for each port.
    #[inline(always)]
    pub fn without_speedup(_: HopId, hop: &Hop) -> Self {
        let Hop { from, to, seat, seat_at_input, .. } = *hop;
        Self { input: from.link, output: to.link, at_input: seat_at_input, at_output: seat }
    }
}

impl Speedup {
    pub fn new(settings: &RouterSettings) -> Self {
        Self {
            inputs: Divisor::new(settings.input_speedup),
            outputs: Divisor::new(settings.output_speedup),
            crosspoints: Table(vec![
                Crosspoint::default();
                usize::from(
                    settings.input_speedup * settings.output_speedup > 1
                )
            ]),
        }
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.crosspoints.0.is_empty()
    }

    /// Works out where some `suitors` would cross.
    #[inline(never)]
    pub fn place(&mut self, suitors: &[HopId], hops: &Records<Hop>) {
        let Self { inputs, outputs, crosspoints } = self;
        crosspoints.0.resize(hops.0.len(), Crosspoint::default());
        for &id in suitors {
            let Hop { from, to, seat, .. } = hops[id];
            let (port, vc) = (seat.port(), seat.vc());
            let (output, part) =
                (to.link * outputs.value + outputs.remainder(port), inputs.remainder(vc));
            crosspoints[Records::<Crosspoint>::beside::<Hop>(id)] = Crosspoint {
                input: from.link * inputs.value + part,
                output,
                at_input: Seat::new(output, vc),
                at_output: Seat::new(port * inputs.value + part, vc),
            };
        }
    }

    /// A function that gives the crosspoint of a hop that has been [placed](Self::place).
    #[inline(always)]
    pub fn placed(&self) -> impl Fn(HopId, &Hop) -> Crosspoint + Copy {
        let placed = &*self.crosspoints;
        move |id, _| placed[Records::<Crosspoint>::beside::<Hop>(id)]
    }

    /// The same whether or not there is a speed-up.
    #[inline(always)]
    pub fn finder(&self) -> impl Fn(HopId, &Hop) -> Crosspoint + Copy {
        let (is_none, placed) = (self.is_none(), self.placed());
        move |id, hop| if is_none { Crosspoint::without_speedup(id, hop) } else { placed(id, hop) }
    }
}
