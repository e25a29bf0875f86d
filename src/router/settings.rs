//! The settings under `[router]`.

use serde::{Deserialize, Serialize};

use super::Clock;
use crate::Result;
use crate::link::MOST_DELAY_CYCLES;
use crate::settings::{Settings, Typed};
use crate::units::VcMask;

/// The longest packet or buffer.
pub const MOST_FLITS: u32 = 1 << 24;

crate::keys! {
    /// When a packet may move on: `wormhole`, `cut-through` (only if all of it fits downstream)
    /// or `store-and-forward` (and only once all of it has arrived).
    pub(crate) SWITCHING: Switching = "router.switching", default "wormhole";
    /// Virtual channels (VCs) on every link.
    pub(crate) VCS: u32 = "router.vcs", default "2", range 1..=VcMask::CAPACITY;
    /// Flits that each VC's buffer holds.
    pub(crate) BUFFER_FLITS: u32 = "router.buffer_flits", default "16", range 1..=MOST_FLITS;
    /// Cycles that route computation takes; 0 merges it with the next stage.
    pub(crate) ROUTE_CYCLES: u32 = "router.route_cycles", default "1", range 0..=MOST_DELAY_CYCLES;
    /// Whether a route stage of several cycles takes in no head while it has any, as BookSim's does. It
    /// needs `fifo` buffers.
    pub(crate) ROUTE_IN_BATCHES: bool = "router.route_in_batches", default "false";
    /// Cycles that VC allocation takes; 0 merges it with the next stage.
    pub(crate) VC_ALLOC_CYCLES: u32 = "router.vc_alloc_cycles", default "1", range 0..=MOST_DELAY_CYCLES;
    /// Cycles that switch allocation takes.
    pub(crate) SWITCH_ALLOC_CYCLES: u32 = "router.switch_alloc_cycles", default "1", range 1..=MOST_DELAY_CYCLES;
    /// Cycles that crossing the switch takes; 0 merges it with switch allocation.
    pub(crate) CROSSBAR_CYCLES: u32 = "router.crossbar_cycles", default "1", range 0..=MOST_DELAY_CYCLES;
    /// How VCs and the switch are allocated: `separable` (inputs pick first), `islip` (outputs
    /// pick first) or `wavefront` (a maximal match, diagonal by diagonal).
    pub(crate) ALLOCATOR: AllocatorKind = "router.allocator", default "separable";
    /// Iterations of the `islip` allocator in each cycle.
    pub(crate) ITERATIONS: u32 = "router.iterations", default "1", range 1..=64;
    /// Who wins at an arbiter of the `separable` and `islip` allocators: `round-robin`, or
    /// `oldest-first` (the packet created first, and round-robin among equals).
    pub(crate) ARBITRATION: Arbitration = "router.arbitration", default "round-robin";
    /// How a VC's buffer is organised: `fifo`, or `damq` (one queue for each output in the same
    /// space, so that a blocked packet holds up only those that go its way).
    pub(crate) BUFFERING: Buffering = "router.buffering", default "fifo";
    /// Whether a head asks for the switch while it asks for a VC, and skips the VC allocation stage
    /// if it wins both.
    pub(crate) SPECULATIVE: bool = "router.speculative", default "false";
    /// Whether a speculating head gets only the ports that other flits have left unused. If not, it
    /// competes with them as an equal, and wastes the ports if it wins them and no VC.
    pub(crate) SPECULATION_YIELDS: bool = "router.speculation_yields", default "true";
    /// Whether a packet keeps its way through the switch for as long as it has a flit and a credit.
    pub(crate) HOLD_SWITCH: bool = "router.hold_switch", default "false";
    /// Switch inputs for each input port. VC v uses input v modulo this number.
    pub(crate) INPUT_SPEEDUP: u32 = "router.input_speedup", default "1", range 1..=VcMask::CAPACITY;
    /// Switch outputs for each output port. Input port p uses output p modulo this number, and flits
    /// queue for the link.
    pub(crate) OUTPUT_SPEEDUP: u32 = "router.output_speedup", default "1", range 1..=64;
    /// Router cycles in each link cycle, to three decimals. The four stages are counted in router
    /// cycles, and flits queue for the link.
    pub(crate) INTERNAL_SPEEDUP: f64 = "router.internal_speedup", default "1", range 1..=16;
    /// Whether a VC is granted again only once the credit of its last packet's tail is back.
    pub(crate) WAIT_FOR_TAIL_CREDIT: bool = "router.wait_for_tail_credit", default "false";
    /// Message classes, each with its own VCs and source queue. Requests take the first class and
    /// replies the last.
    pub(crate) CLASSES: u32 = "router.classes", default "1", range 1..=VcMask::CAPACITY;
    /// With several message classes, how many of the highest VCs they all may use.
    pub(crate) SHARED_VCS: u32 = "router.shared_vcs", default "0", range 0..=VcMask::CAPACITY;
    /// With several message classes, whether each travels on a physical copy of the network of its own
    /// (BookSim's subnets). `router.vcs` still counts the VCs of all classes together.
    pub(crate) SEPARATE_NETWORKS: bool = "router.separate_networks", default "false";
}

/// When a packet may move on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Switching {
    /// Flit by flit, as credits allow.
    Wormhole,
    /// Only if the whole packet fits downstream.
    #[serde(alias = "virtual-cut-through")]
    CutThrough,
    /// As cut-through, and only once the tail has arrived.
    StoreAndForward,
}

impl Typed for Switching {}

/// How requests are matched to resources.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AllocatorKind {
    /// Each input picks an output, then each output picks an input.
    Separable,
    /// Each output grants an input, then each input accepts an output.
    Islip,
    /// Requests are granted diagonal by diagonal, starting from one that rotates.
    Wavefront,
}

impl Typed for AllocatorKind {}

/// Who wins at an arbiter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Arbitration {
    /// The next after the last winner.
    RoundRobin,
    /// The packet created first, and round-robin among equals.
    #[serde(alias = "age")]
    OldestFirst,
}

impl Typed for Arbitration {}

/// How a VC's buffer is organised.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Buffering {
    /// One queue.
    Fifo,
    /// A dynamically allocated multi-queue: one queue for each output.
    Damq,
}

impl Typed for Buffering {}

/// How a link's VCs are divided among message classes: each class's own in turn, then the shared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Classes {
    /// How many classes there are.
    pub count: u32,
    /// VCs that each class has to itself.
    pub own_vcs: u32,
    /// VCs that every class may use.
    pub shared_vcs: u32,
    /// Whether each class has links and switches of its own.
    pub are_separate: bool,
}

impl Classes {
    fn from_settings(settings: &mut Settings, vcs: u32) -> Result<Self> {
        let count = settings.get(&CLASSES)?;
        let are_separate = count > 1 && settings.get(&SEPARATE_NETWORKS)?;
        let shared_vcs = if count > 1 && !are_separate { settings.get(&SHARED_VCS)? } else { 0 };
        let own_vcs = vcs.saturating_sub(shared_vcs) / count;
        if own_vcs == 0 || own_vcs * count + shared_vcs != vcs {
            let cause = format!(
                "{vcs} VCs, {shared_vcs} of them shared, do not divide among {count} classes"
            );
            return Err(VCS.error(cause, format!("make it {}", (own_vcs + 1) * count + shared_vcs)));
        }
        Ok(Self { count, own_vcs, shared_vcs, are_separate })
    }

    /// One, unless each class has its own.
    pub(crate) fn physical_networks(self) -> u32 {
        if self.are_separate { self.count } else { 1 }
    }

    /// The one of those on which a class travels.
    #[inline]
    pub(crate) fn network_of(self, class: u8) -> u32 {
        if self.are_separate { class.into() } else { 0 }
    }

    /// The VCs that a routing function sees: one class's own, then the shared.
    pub fn routing_vcs(self) -> u32 {
        self.own_vcs + self.shared_vcs
    }

    /// The VCs that a class has to itself.
    #[inline]
    pub fn own(self, class: u8) -> VcMask {
        self.place(class, VcMask::all(self.own_vcs))
    }

    /// The link's VCs that a routing function's VCs stand for in one class.
    #[inline]
    pub fn place(self, class: u8, vcs: VcMask) -> VcMask {
        if self.count == 1 {
            return vcs;
        }
        let own = (vcs & VcMask::all(self.own_vcs)).0 << (u32::from(class) * self.own_vcs);
        if self.shared_vcs == 0 {
            return VcMask(own);
        }
        VcMask(own | (vcs.0 >> self.own_vcs).unbounded_shl(self.count * self.own_vcs))
    }
}

/// The settings under `[router]`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RouterSettings {
    /// When a packet may move on.
    pub switching: Switching,
    /// VCs on every link.
    pub vcs: u32,
    /// Flits that each VC's buffer holds.
    pub buffer_flits: u32,
    /// R: route computation.
    pub route_cycles: u32,
    /// Whether a router routes its heads in batches, and not in a pipeline.
    pub route_in_batches: bool,
    /// V: VC allocation.
    pub vc_alloc_cycles: u32,
    /// S: switch allocation.
    pub switch_alloc_cycles: u32,
    /// X: the crossbar.
    pub crossbar_cycles: u32,
    /// How VCs and the switch are allocated.
    pub allocator: AllocatorKind,
    /// Iterations of the allocator.
    pub iterations: u32,
    /// Who wins at an arbiter.
    pub arbitration: Arbitration,
    /// How a VC's buffer is organised.
    pub buffering: Buffering,
    /// Whether heads ask for the switch before they have a VC.
    pub speculative: bool,
    /// Whether such heads come after all other flits.
    pub speculation_yields: bool,
    /// Whether a packet keeps its way through the switch.
    pub hold_switch: bool,
    /// Switch inputs for each input port.
    pub input_speedup: u32,
    /// Switch outputs for each output port.
    pub output_speedup: u32,
    /// The routers' clock against the links'.
    pub clock: Clock,
    /// Whether a VC is granted only when it is empty.
    pub wait_for_tail_credit: bool,
    /// How the VCs are divided among message classes.
    pub classes: Classes,
}

impl RouterSettings {
    /// Reads the settings under `[router]`.
    pub(crate) fn from_settings(settings: &mut Settings) -> Result<Self> {
        let vcs = settings.get(&VCS)?;
        let allocator = settings.get(&ALLOCATOR)?;
        let (route_cycles, buffering) = (settings.get(&ROUTE_CYCLES)?, settings.get(&BUFFERING)?);
        let speculative = settings.get(&SPECULATIVE)?;
        let router = Self {
            switching: settings.get(&SWITCHING)?,
            vcs,
            buffer_flits: settings.get(&BUFFER_FLITS)?,
            route_cycles,
            route_in_batches: route_cycles > 1
                && buffering == Buffering::Fifo
                && settings.get(&ROUTE_IN_BATCHES)?,
            vc_alloc_cycles: settings.get(&VC_ALLOC_CYCLES)?,
            switch_alloc_cycles: settings.get(&SWITCH_ALLOC_CYCLES)?,
            crossbar_cycles: settings.get(&CROSSBAR_CYCLES)?,
            allocator,
            iterations: if allocator == AllocatorKind::Islip {
                settings.get(&ITERATIONS)?
            } else {
                1
            },
            arbitration: match allocator {
                AllocatorKind::Wavefront => Arbitration::RoundRobin,
                _ => settings.get(&ARBITRATION)?,
            },
            buffering,
            speculative,
            speculation_yields: !speculative || settings.get(&SPECULATION_YIELDS)?,
            hold_switch: settings.get(&HOLD_SWITCH)?,
            input_speedup: settings.get(&INPUT_SPEEDUP)?,
            output_speedup: settings.get(&OUTPUT_SPEEDUP)?,
            clock: Clock::new(settings.get(&INTERNAL_SPEEDUP)?),
            wait_for_tail_credit: settings.get(&WAIT_FOR_TAIL_CREDIT)?,
            classes: Classes::from_settings(settings, vcs)?,
        };
        if router.speculative && !(1..=router.switch_alloc_cycles).contains(&router.vc_alloc_cycles)
        {
            return Err(SPECULATIVE.error(
                "speculation hides the VC allocation stage behind switch allocation",
                format!("set {VC_ALLOC_CYCLES} from 1 to {SWITCH_ALLOC_CYCLES}"),
            ));
        }
        Ok(router)
    }

    /// The cycles that a head takes through a router where it meets no other.
    pub(crate) fn pipeline_cycles(&self) -> u32 {
        self.route_cycles + self.vc_alloc_cycles + self.switch_alloc_cycles + self.crossbar_cycles
    }

    /// Whether the switch can outrun a link, so that flits queue at the outputs.
    pub fn has_output_queues(&self) -> bool {
        self.output_speedup > 1 || self.clock.is_faster()
    }

    /// The most arbiters that one stage has at either end of a link.
    pub(crate) fn arbiters_per_link(&self) -> u32 {
        self.vcs.max(self.input_speedup).max(self.output_speedup)
    }

    /// Whether a router starts on a packet only once its tail has arrived.
    #[inline(always)]
    pub(crate) fn announces_tails(&self) -> bool {
        self.switching == Switching::StoreAndForward
    }

    /// Whether every grant of a VC depends on its credits.
    pub(crate) fn counts_room(&self) -> bool {
        self.credits_needed(1, false) > 0
    }

    /// The credits that a source needs to start a packet: it sends the head as it takes the VC.
    #[inline]
    pub(crate) fn credits_to_start(&self, packet_flits: u32) -> u32 {
        self.credits_needed(packet_flits, false).max(1)
    }

    /// The credits that a VC must have to be granted to a packet.
    #[inline]
    pub(crate) fn credits_needed(&self, packet_flits: u32, atomic: bool) -> u32 {
        if self.wait_for_tail_credit {
            self.buffer_flits
        } else {
            let is_whole = atomic | (self.switching != Switching::Wormhole);
            std::hint::select_unpredictable(is_whole, packet_flits.min(self.buffer_flits), 0)
        }
    }
}
