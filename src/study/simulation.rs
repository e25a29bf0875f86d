//! A network and its traffic, moving through time together.

use crate::deadlock::knot;
use crate::memory::Watch;
use crate::network::{Blocked, Delivery, Events, Network, NetworkSpec, Tiling};
use crate::units::Cycle;
use crate::workloads::{Traffic, Workload};
use crate::{Cancel, Result};

/// Deadlock is looked for in cycles that are multiples of this.
const CHECK_CYCLES: Cycle = 1024;
/// A look falls due once something has moved in this many cycles, or the time has doubled. Idle
/// stretches then cost next to nothing.
const CHECK_MOVING_CYCLES: Cycle = 1536;

/// One run in progress.
pub struct Simulation {
    /// The network.
    pub network: Network,
    /// The workload's state.
    pub traffic: Box<dyn Traffic>,
    events: Events,
    next_check: Cycle,
    moving_cycles_at_check: Cycle,
    cancel: Cancel,
    steps: u64,
    memory: Watch,
}

impl Simulation {
    /// A run at cycle 0, on the caller's thread. A routing that is known to lose packets is refused.
    pub fn new(spec: &NetworkSpec, workload: &dyn Workload, seed: u64) -> Result<Self> {
        Self::tiled(spec, workload, seed, super::footprint::tiling(spec, workload, 1))
    }

    /// The same run, with its work divided as given.
    pub fn tiled(
        spec: &NetworkSpec,
        workload: &dyn Workload,
        seed: u64,
        tiling: Tiling,
    ) -> Result<Self> {
        spec.routing.defect().map_or(Ok(()), Err)?;
        super::footprint::ensure_room(spec, workload)?;
        let (mut network, mut traffic) =
            (Network::tiled(spec, seed, tiling), workload.start(seed)?);
        if workload.has_single_flits() {
            network = network.for_single_flits(spec);
        }
        let events = Events::default();
        traffic.act(&events, &mut network)?;
        Ok(Self {
            network,
            traffic,
            events,
            next_check: CHECK_CYCLES,
            moving_cycles_at_check: 0,
            cancel: Cancel::default(),
            steps: 0,
            memory: Watch::new(),
        })
    }

    /// Lets another thread end the run with an error.
    pub(super) fn stopped_by(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Whether the workload has finished, or nothing is left that could make it act again.
    pub fn is_over(&self) -> bool {
        self.traffic.is_finished()
            || self.network.packets_held() == 0 && self.traffic.next_wake(Cycle::MAX) == Cycle::MAX
    }

    /// Runs until cycle `end` or until it [is over](Self::is_over), showing the deliveries
    /// to `observe` a few cycles at a time.
    pub fn run_until(&mut self, end: Cycle, mut observe: impl FnMut(&[Delivery])) -> Result<()> {
        while self.network.now() < end && !self.is_over() {
            self.step(end, &mut |deliveries, _| observe(deliveries))?;
        }
        Ok(())
    }

    /// As [`run_until`](Self::run_until), but stops at a deadlock and returns its knot.
    pub fn run_watching(
        &mut self,
        end: Cycle,
        mut observe: impl FnMut(&[Delivery], &mut Network),
    ) -> Result<Option<Vec<Blocked>>> {
        while self.network.now() < end && !self.is_over() {
            self.step(end.min(self.next_check), &mut observe)?;
            let (now, moving_cycles) = (self.network.now(), self.network.moving_cycles());
            if moving_cycles - self.moving_cycles_at_check >= CHECK_MOVING_CYCLES {
                let due = self.network.still_since().next_multiple_of(CHECK_CYCLES);
                self.next_check = self.next_check.min(due);
            }
            if now >= self.next_check {
                (self.next_check, self.moving_cycles_at_check) =
                    (now.saturating_mul(2), moving_cycles);
                if let Some(knot) = self.knot() {
                    return Ok(Some(knot));
                }
            }
        }
        Ok(None)
    }

    /// The packets that will never move again, if there are any.
    pub fn knot(&self) -> Option<Vec<Blocked>> {
        Some(knot(self.network.blocked())).filter(|knot| !knot.is_empty())
    }

    /// Simulates a few cycles, but not past `end`. `observe` may read the network's instruments.
    #[inline]
    pub(super) fn step(
        &mut self,
        end: Cycle,
        observe: &mut impl FnMut(&[Delivery], &mut Network),
    ) -> Result<()> {
        self.cancel.check()?;
        self.steps += 1;
        let packets = self.network.packets_held() as u64;
        self.memory.check(self.steps + self.network.flit_hops() / 4 + packets)?;
        let stepped = self.traffic.step(end, &mut self.events, &mut self.network);
        observe(&self.events.deliveries, &mut self.network);
        stepped
    }
}
