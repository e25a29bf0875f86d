//! Where a connection crosses the switch.

use super::RouterSettings;
use super::arbiter::Seat;
use super::connection::Connection;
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
pub(super) struct Crosspoint {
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
pub(super) struct Speedup {
    inputs: Parts,
    outputs: Parts,
}

impl Way {
    #[inline(always)]
    pub fn of(connection: &Connection) -> Self {
        let Connection { from, to, at_output: seat, packet, .. } = *connection;
        Self { from_link: from.link, to_link: to.link, seat, packet }
    }
}

impl Crosspoint {
    /// In a switch with one input and one output for each port.
    #[inline(always)]
    pub fn without_speedup(connection: &Connection) -> Self {
        let Connection { from, to, at_input, at_output, .. } = *connection;
        Self { input: from.link, output: to.link, at_input, at_output }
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

    /// Which of a port's switch outputs an input's seat uses.
    #[inline(always)]
    pub fn output_part(self, seat: Seat) -> u32 {
        self.outputs.used_by(seat.port())
    }

    #[inline(always)]
    pub fn crosspoint(self, way: Way) -> Crosspoint {
        let (port, vc) = (way.seat.port(), way.seat.vc());
        let output = way.to_link * self.outputs.count + self.output_part(way.seat);
        let part = self.inputs.used_by(vc);
        Crosspoint {
            input: way.from_link * self.inputs.count + part,
            output,
            at_input: Seat::new(output, vc),
            at_output: Seat::new(port * self.inputs.count + part, vc),
        }
    }

    /// The same as the [`crosspoint`](Self::crosspoint) of a connection's way, if each port has one
    /// switch output.
    #[inline(always)]
    pub fn of_inputs_only(self, connection: &Connection) -> Crosspoint {
        Self { outputs: Parts { count: 1, reciprocal: 1 << u32::BITS }, ..self }
            .crosspoint(Way::of(connection))
    }

    #[inline(always)]
    pub fn of(self, connection: &Connection) -> Crosspoint {
        match self.is_none() {
            true => Crosspoint::without_speedup(connection),
            false => self.crosspoint(Way::of(connection)),
        }
    }
}
