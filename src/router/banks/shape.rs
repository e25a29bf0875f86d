//! Which routers fit in banks, and where each port and lane then is.

use super::rows::{MOST_LANES, MOST_PORTS, MOST_VCS, Slot, WIDTH};
use crate::router::buffers::Buffers;
use crate::router::{AllocatorKind, Buffering};
use crate::units::{LinkId, RouterId};

#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    pub banks: u32,
    /// Those of the largest router. The others' spare rows stay idle.
    pub ports: u32,
    pub vcs: u32,
    pub allocator: AllocatorKind,
}

impl Shape {
    /// Absent if a router is too large, or a lane can have several connections or switch inputs.
    pub fn new(Buffers { ports: wiring, settings, .. }: &Buffers) -> Option<Self> {
        let inputs = wiring.links.0.iter().filter_map(|it| Some(u32::from(it.entry()?.1) + 1));
        let outputs = (0..wiring.routers()).map(|router| wiring.outputs(router).len() as u32);
        let (ports, vcs) = (inputs.chain(outputs).max()?, settings.vcs);
        let allocator = settings.allocator;
        let most_ports = if allocator == AllocatorKind::Wavefront { u8::BITS } else { MOST_PORTS };
        let fits = (1..=most_ports).contains(&ports)
            && vcs <= MOST_VCS
            && ports * vcs <= MOST_LANES
            && settings.buffer_flits <= u8::MAX.into()
            && settings.buffering == Buffering::Fifo
            && settings.input_speedup == 1;
        fits.then_some(Self { banks: wiring.routers().div_ceil(WIDTH), ports, vcs, allocator })
    }

    pub fn port_rows(self) -> u32 {
        self.banks * self.ports
    }

    pub fn port_slot(self, router: RouterId, port: u32) -> Slot {
        (router / WIDTH * self.ports + port) * WIDTH + router % WIDTH
    }

    pub fn lane_slot(self, port: Slot, vc: u32) -> Slot {
        (port / WIDTH * self.vcs + vc) * WIDTH + port % WIDTH
    }

    /// The bytes that it takes to have a bit for each output of a router.
    #[inline(always)]
    pub fn planes(self) -> u32 {
        self.ports.div_ceil(u8::BITS)
    }

    /// An output's plane, and its bit there.
    pub fn output_bit(self, link: LinkId) -> (u32, u8) {
        (link / u8::BITS % self.planes(), 1 << (link % u8::BITS))
    }

    /// Those of one bank.
    #[inline(always)]
    pub fn turn_rows(self) -> u32 {
        self.planes() * self.ports
    }

    /// The byte and the bit that say whether an input port has its turn at a router's output.
    pub fn turn(self, (router, output): (RouterId, LinkId), port: u32) -> (Slot, u8) {
        let (plane, bit) = self.output_bit(output);
        (
            (router / WIDTH * self.turn_rows() + plane * self.ports + port) * WIDTH
                + router % WIDTH,
            bit,
        )
    }
}
