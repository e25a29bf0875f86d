//! On/off flow control: a buffer signals stop as it fills and go as it empties.

use super::lane::LaneId;
use super::timing::{LinkKind, Timing};
use super::{FLOW_CONTROL, LinkSettings, OFF_FLITS, ON_FLITS, Pipeline, Watermarks};
use crate::Result;
use crate::calendar::Calendar;
use crate::settings::Settings;
use crate::table::Table;
use crate::topology::Topology;
use crate::topology::region::Region;
use crate::units::Cycle;

/// Reads the watermarks. Above the upper one a buffer must have room for every flit that can
/// still come after it has signalled stop.
pub(super) fn read_watermarks(
    settings: &mut Settings,
    topology: &Topology,
    link: &LinkSettings,
    pipeline: Pipeline,
) -> Result<Watermarks> {
    let flits_in_round_trip = |timing: Timing| {
        let cycles = pipeline.flit_cycles
            + timing.flit_cycles
            + pipeline.credit_cycles
            + timing.credit_cycles;
        (cycles - 1).div_ceil(timing.period_cycles)
    };
    let headroom =
        Timing::all_of(topology, link, LinkKind::Inner).map(flits_in_round_trip).max().unwrap_or(0);
    let Some(most_off) = pipeline.buffer_flits.checked_sub(headroom).filter(|&flits| flits > 0)
    else {
        return Err(FLOW_CONTROL.error(
            format!(
                "{headroom} flits can arrive after a buffer of {} has signalled stop",
                pipeline.buffer_flits
            ),
            format!("set router.buffer_flits to at least {}, or use credits", headroom + 1),
        ));
    };
    let off_flits = settings.get_or(&OFF_FLITS, most_off)?;
    if off_flits > most_off {
        let cause = format!("{headroom} more flits can arrive, which would overflow the buffer");
        return Err(OFF_FLITS.error(cause, format!("give at most {most_off}")));
    }
    let on_flits = settings.get_or(&ON_FLITS, headroom.min(off_flits - 1))?;
    if on_flits >= off_flits {
        return Err(ON_FLITS.error(
            format!("it is not below {OFF_FLITS}"),
            format!("give at most {}", off_flits - 1),
        ));
    }
    Ok(Watermarks { off_flits, on_flits })
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Gate {
    /// Cycles from a change in the buffer until the sender sees its signal; 0 for a node's link.
    signal_cycles: u32,
    buffered_flits: u32,
    signals_in_flight: u32,
    /// The last signal sent, and the last that has arrived.
    says_stop: bool,
    is_stopped: bool,
}

/// The signals of every lane between routers.
#[derive(Debug)]
pub(super) struct OnOff {
    watermarks: Watermarks,
    gates: Table<Gate>,
    /// The lanes whose buffers changed in this cycle.
    changed: Vec<LaneId>,
    signals: Calendar<LaneId>,
}

impl OnOff {
    pub fn new(
        topology: &Topology,
        region: &Region,
        settings: &LinkSettings,
        pipeline: Pipeline,
    ) -> Option<Self> {
        let gates_of = |id| {
            let link = region.sent_on(topology, id).expect("the region is the whole network");
            let signal_cycles = match LinkKind::of(topology, link) {
                LinkKind::Inner => {
                    pipeline.credit_cycles + Timing::of(topology, settings, link).credit_cycles
                }
                _ => 0,
            };
            std::iter::repeat_n(Gate { signal_cycles, ..Gate::default() }, pipeline.vcs as usize)
        };
        Some(Self {
            watermarks: settings.watermarks?,
            gates: (0..region.link_ids()).flat_map(gates_of).collect(),
            changed: Vec::new(),
            signals: Calendar::new(Cycle::from(
                pipeline.credit_cycles + settings.cycles + settings.credit_cycles,
            )),
        })
    }

    /// Counts a flit into a buffer (+1) or out of it (−1).
    #[inline]
    pub fn count(&mut self, lane: LaneId, change: i32) {
        let gate = &mut self.gates[lane];
        if gate.signal_cycles > 0 {
            gate.buffered_flits = gate.buffered_flits.wrapping_add_signed(change);
            self.changed.push(lane);
        }
    }

    /// Signals for the buffers that end cycle `now` past a watermark.
    pub fn send_signals(&mut self, now: Cycle) {
        for lane in self.changed.drain(..) {
            let gate = &mut self.gates[lane];
            let says_stop = match gate.says_stop {
                true => gate.buffered_flits > self.watermarks.on_flits,
                false => gate.buffered_flits >= self.watermarks.off_flits,
            };
            if std::mem::replace(&mut gate.says_stop, says_stop) != says_stop {
                gate.signals_in_flight += 1;
                self.signals.push(now + Cycle::from(gate.signal_cycles), lane);
            }
        }
    }

    pub fn receive_signals(&mut self, now: Cycle) {
        for lane in self.signals.take(now) {
            let gate = &mut self.gates[lane];
            gate.signals_in_flight -= 1;
            gate.is_stopped = !gate.is_stopped;
        }
    }

    #[inline]
    pub fn is_stopped(&self, lane: LaneId) -> bool {
        self.gates[lane].is_stopped
    }

    /// Whether a lane is stopped, and will be until a flit leaves it.
    pub fn stays_stopped(&self, lane: LaneId) -> bool {
        self.gates[lane].is_stopped && self.gates[lane].signals_in_flight == 0
    }

    pub fn next_due(&self, limit: Cycle) -> Cycle {
        self.signals.next_due(limit)
    }
}
