//! Links: their delay and width, their flow control, and shared media.

pub(crate) mod lane;
pub mod medium;
pub(crate) mod on_off;
pub(crate) mod sorter;
pub(crate) mod timing;
pub(crate) mod wires;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::settings::{KeyInfo, Settings, Typed};
use crate::topology::Topology;
use crate::units::LinkId;

/// The longest delay of a link or of a pipeline stage.
pub(crate) const MOST_DELAY_CYCLES: u32 = 1_000_000;

crate::keys! {
    /// Cycles that a flit or a credit takes to cross a link between routers.
    pub CYCLES: u32 = "link.cycles", default "1", range 0..=MOST_DELAY_CYCLES;
    /// Cycles that a flit or a credit takes between a node and its router.
    pub(crate) ENDPOINT_CYCLES: u32 = "link.endpoint_cycles", default "1", range 0..=MOST_DELAY_CYCLES;
    /// Extra cycles before a router can use a credit that has reached it.
    pub(crate) CREDIT_CYCLES: u32 = "link.credit_cycles", default "0", range 0..=MOST_DELAY_CYCLES;
    /// Cycles for which each flit occupies a link between routers. It follows from `link.width_bits`
    /// if that is given, and is otherwise 1.
    pub(crate) FLIT_CYCLES: u32 = "link.flit_cycles", range 1..=MOST_DELAY_CYCLES;
    /// Cycles for which each flit occupies a link between a node and its router. It is
    /// `link.flit_cycles` unless given.
    pub(crate) ENDPOINT_FLIT_CYCLES: u32 = "link.endpoint_flit_cycles", range 1..=MOST_DELAY_CYCLES;
    /// Bits that a link carries in one cycle. It needs `link.flit_bits`.
    pub(crate) WIDTH_BITS: u32 = "link.width_bits", range 1..=1_000_000;
    /// Bits in a flit. With `link.clock_mhz`, throughput is also given in MB/s.
    pub(crate) FLIT_BITS: u32 = "link.flit_bits", range 1..=1_000_000;
    /// Cycles in a microsecond. With it, times are also given in ns.
    pub(crate) CLOCK_MHZ: f64 = "link.clock_mhz", range 0.001..=1e6;
    /// How a router keeps the next one's buffers from overflowing: `credits`, `on-off` (stop and go
    /// signals at two watermarks) or `handshake` (each flit is acknowledged before the next is sent).
    pub(crate) FLOW_CONTROL: FlowControl = "link.flow_control", default "credits";
    /// With `on-off` flow control, the flits in a buffer at which it signals stop. It is the most
    /// that is safe unless given.
    pub(crate) OFF_FLITS: u32 = "link.off_flits", range 1..=u32::MAX;
    /// With `on-off` flow control, the flits in a buffer at which it signals go again. Unless given it
    /// is a round trip's worth, or else one below `link.off_flits`.
    pub(crate) ON_FLITS: u32 = "link.on_flits";
}

/// How a router keeps the next one's buffers from overflowing. Nodes always use credits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FlowControl {
    /// The sender counts free slots.
    #[serde(alias = "credit")]
    Credits,
    /// The receiver signals stop and go.
    OnOff,
    /// The receiver acknowledges each flit, once it has room for another.
    Handshake,
}

impl Typed for FlowControl {}

/// The flits in a buffer at which on/off flow control signals.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Watermarks {
    /// Stop, at this many or more.
    pub off_flits: u32,
    /// Go, at this many or fewer.
    pub on_flits: u32,
}

/// The settings under `[link]`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LinkSettings {
    /// K: the delay of a link between routers.
    pub cycles: u32,
    /// E: the delay of an injection or ejection link.
    pub endpoint_cycles: u32,
    /// C: the extra delay of a credit.
    pub credit_cycles: u32,
    /// Cycles for which each flit occupies a link between routers.
    pub flit_cycles: u32,
    /// The same for an injection or ejection link.
    pub endpoint_flit_cycles: u32,
    /// Bits in a flit, if given.
    pub flit_bits: Option<u32>,
    /// Cycles in a microsecond, if given.
    pub clock_mhz: Option<f64>,
    /// The flow control between routers.
    pub flow_control: FlowControl,
    /// Present with on/off flow control.
    pub watermarks: Option<Watermarks>,
    /// Present on a bus.
    pub bus: Option<medium::BusSettings>,
}

/// What the links need to know of the routers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pipeline {
    /// From winning the switch until the flit's credit is sent.
    pub credit_cycles: u32,
    /// From winning the switch until the flit is on its link.
    pub flit_cycles: u32,
    pub vcs: u32,
    pub buffer_flits: u32,
    pub has_output_queues: bool,
}

impl LinkSettings {
    /// Reads the settings under `[link]` that mean the same in any network.
    pub(crate) fn from_settings(settings: &mut Settings) -> Result<Self> {
        let flit_cycles = match settings.optional(&WIDTH_BITS)? {
            Some(width_bits) => settings.get(&FLIT_BITS)?.div_ceil(width_bits),
            None => settings.get_or(&FLIT_CYCLES, 1)?,
        };
        Ok(Self {
            cycles: settings.get(&CYCLES)?,
            endpoint_cycles: settings.get(&ENDPOINT_CYCLES)?,
            credit_cycles: settings.get(&CREDIT_CYCLES)?,
            flit_cycles,
            endpoint_flit_cycles: settings.get_or(&ENDPOINT_FLIT_CYCLES, flit_cycles)?,
            flit_bits: settings.optional(&FLIT_BITS)?,
            clock_mhz: settings.optional(&CLOCK_MHZ)?,
            flow_control: settings.get(&FLOW_CONTROL)?,
            watermarks: None,
            bus: None,
        })
    }

    /// Reads the settings that depend on the wiring and the routers.
    pub(crate) fn fit(
        mut self,
        settings: &mut Settings,
        topology: &Topology,
        pipeline: Pipeline,
    ) -> Result<Self> {
        self.bus = medium::BusSettings::from_settings(settings, topology)?;
        if self.flow_control == FlowControl::OnOff {
            self.watermarks = Some(on_off::read_watermarks(settings, topology, &self, pipeline)?);
        }
        Ok(self)
    }

    /// Cycles for which each flit occupies a link, the wait for a handshake included. The link
    /// carries at most one flit in so many cycles.
    pub fn period_cycles(&self, topology: &Topology, link: LinkId) -> u32 {
        timing::Timing::of(topology, self, link).period_cycles
    }

    /// The same for a link between routers that has no timing of its own.
    pub(crate) fn inner_period_cycles(&self) -> u32 {
        timing::Timing::new(self, timing::LinkKind::Inner, Default::default()).period_cycles
    }
}

/// Every setting under `[link]`.
pub(crate) fn keys() -> impl Iterator<Item = &'static KeyInfo> {
    KEYS.iter().chain(medium::KEYS)
}
