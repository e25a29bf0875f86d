//! Where a connection crosses the switch.

use super::RouterSettings;
use super::arbiter::Seat;
use super::packets::Handle;
use crate::units::LinkId;

/// A way through the switch, before speed-up multiplies its ports.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Way {
    pub from_link: LinkId,
    pub to_link: LinkId,
    /// The input port and VC.
    pub seat: Seat,
    pub packet: Handle,
}

/// The switch input and output that a way uses, and how each sees the other.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Crosspoint {
    pub input: u32,
    pub output: u32,
    pub at_input: Seat,
    pub at_output: Seat,
}

/// A port's share of a switch's inputs or outputs.
#[derive(Debug, Clone, Copy)]
struct Parts {
    count: u32,
    /// 2³² over the count, which turns a division of a port's or a VC's number into a product.
    reciprocal: u64,
}

/// The switch inputs and outputs of each port.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Speedup {
    inputs: Parts,
    outputs: Parts,
}

impl Crosspoint {
    /// In a switch with one input and one output for each port.
    #[inline(always)]
    pub fn without_speedup(Way { from_link, to_link, seat, .. }: Way) -> Self {
        Self {
            input: from_link,
            output: to_link,
            at_input: Seat::new(to_link, seat.vc()),
            at_output: seat,
        }
    }
}

impl Parts {
    fn new(count: u32) -> Self {
        Self { count, reciprocal: (1_u64 << u32::BITS).div_ceil(count.into()) }
    }

    /// The part that a port's or a VC's number uses: its remainder.
    #[inline(always)]
    fn used_by(self, number: u32) -> u32 {
        number - ((u64::from(number) * self.reciprocal) >> u32::BITS) as u32 * self.count
    }
}

impl Speedup {
    pub fn new(settings: &RouterSettings) -> Self {
        Self {
            inputs: Parts::new(settings.input_speedup),
            outputs: Parts::new(settings.output_speedup),
        }
    }

    #[inline(always)]
    pub fn is_none(self) -> bool {
        self.inputs.count * self.outputs.count == 1
    }

    #[inline(always)]
    pub fn crosspoint(self, way: Way) -> Crosspoint {
        let (port, vc) = (way.seat.port(), way.seat.vc());
        let output = way.to_link * self.outputs.count + self.outputs.used_by(port);
        let part = self.inputs.used_by(vc);
        Crosspoint {
            input: way.from_link * self.inputs.count + part,
            output,
            at_input: Seat::new(output, vc),
            at_output: Seat::new(port * self.inputs.count + part, vc),
        }
    }
}
