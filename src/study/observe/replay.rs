//! Runs a scenario again with the engine's journal on. A seed fixes every cycle, so this sees what
//! the first run did and cannot have changed it.

use std::ops::{ControlFlow, Range};

use rustc_hash::FxHashMap;

use super::frames::Camera;
use super::journey::Traveller;
use super::split::Splitter;
use super::tracker::{PacketKey, Tracker, key_of};
use super::{Frames, Journey};
use crate::Result;
use crate::network::{Delivery, Detail, Entry, Offer, Tiling, Wanted};
use crate::study::{Scenario, Simulation};
use crate::topology::Target;
use crate::units::Cycle;

struct Replay {
    simulation: Simulation,
    /// What happened in the last step.
    entries: Vec<Entry>,
    deliveries: Vec<Delivery>,
}

impl Replay {
    fn new(scenario: &Scenario, journal: Detail) -> Result<Self> {
        let Scenario { network, workload, run, cancel, .. } = scenario;
        let mut simulation =
            Simulation::tiled(network, workload.as_ref(), run.seed, Tiling::WHOLE)?
                .stopped_by(cancel);
        simulation.network.attach(Wanted { journal, ..Wanted::default() });
        Ok(Self { simulation, entries: Vec::new(), deliveries: Vec::new() })
    }

    fn now(&self) -> Cycle {
        self.simulation.network.now()
    }

    /// Simulates a few cycles, unless cycle `end` or the end of the workload has been reached.
    fn step(&mut self, end: Cycle) -> Result<bool> {
        let Self { simulation, entries, deliveries } = self;
        let goes_on = simulation.network.now() < end && !simulation.is_over();
        if goes_on {
            simulation.step(end, &mut |new, network| {
                new.clone_into(deliveries);
                network.take_journal(entries);
            })?;
        }
        Ok(goes_on)
    }
}

/// Shows `visit` the journeys of the `wanted` packets as far as cycle `end`: first those that are
/// delivered, as they are, and then the rest. It stops when `visit` says so.
pub fn journeys(
    scenario: &Scenario,
    end: Cycle,
    wanted: impl Fn(&Offer) -> bool,
    mut visit: impl FnMut(Journey) -> ControlFlow<()>,
) -> Result<()> {
    let spec = &scenario.network;
    let (mut replay, mut tracker) = (Replay::new(scenario, Detail::Flits)?, Tracker::new(spec));
    let mut splitter = Splitter::new(spec);
    let mut travellers = FxHashMap::<PacketKey, Traveller>::default();
    while replay.step(end)? {
        for entry in &replay.entries {
            if wanted(&entry.offer) {
                splitter.note(entry);
                traveller_of(entry, &mut travellers, &tracker).note(entry, &tracker, &spec.router);
            }
            tracker.apply(entry);
        }
        for delivery in &replay.deliveries {
            let key = key_of(&delivery.offer, Some(delivery.injected));
            let Some(traveller) = travellers.remove(&key) else { continue };
            if visit(traveller.deliver(delivery.delivered, splitter.split(delivery))).is_break() {
                return Ok(());
            }
        }
    }
    let mut rest: Vec<_> = travellers.into_iter().collect();
    rest.sort_unstable_by_key(|&((queue, injected), _)| (injected.unwrap_or(Cycle::MAX), queue));
    let ejects = |link| matches!(spec.topology.target(link), Target::Node(_));
    let interrupt = |(_, it): (_, Traveller)| it.interrupt(replay.now(), ejects, &spec.router);
    let _ = rest.into_iter().map(interrupt).try_for_each(visit);
    Ok(())
}

/// Until it starts, a packet is known as the first of its source queue.
fn traveller_of<'a>(
    entry: &Entry,
    travellers: &'a mut FxHashMap<PacketKey, Traveller>,
    tracker: &Tracker,
) -> &'a mut Traveller {
    let key = key_of(&entry.offer, entry.injected);
    let is_starting = entry.injected == Some(entry.cycle) && entry.from.is_none();
    let waiting = is_starting.then(|| travellers.remove(&key_of(&entry.offer, None))).flatten();
    travellers
        .entry(key)
        .or_insert_with(|| waiting.unwrap_or_else(|| Traveller::new(entry, tracker)))
}

/// The journey of the first packet with this id to be delivered or, if none is, to start.
pub(super) fn watch(scenario: &Scenario, id: u64, end: Cycle) -> Result<Option<Journey>> {
    let mut first = None;
    let keep = |journey| {
        first = Some(journey);
        ControlFlow::Break(())
    };
    journeys(scenario, end, |offer| offer.id == id, keep)?;
    Ok(first)
}

/// The frames of some cycles, or of as many as the workload lasts.
pub(super) fn frames(scenario: &Scenario, cycles: Range<Cycle>) -> Result<Frames> {
    if cycles.is_empty() {
        return Ok(Frames { first_cycle: cycles.start, ..Frames::default() });
    }
    let mut replay = Replay::new(scenario, Detail::Queues)?;
    let (mut tracker, mut camera) = (Tracker::new(&scenario.network), Camera::default());
    while replay.step(cycles.start)? {
        replay.entries.iter().for_each(|entry| tracker.apply(entry));
    }
    for now in cycles.clone() {
        if replay.now() < now {
            break;
        }
        if !replay.step(now + 1)? {
            replay.entries.clear();
        }
        camera.shoot(now, &tracker, &replay.entries);
        replay.entries.iter().for_each(|entry| tracker.apply(entry));
    }
    Ok(Frames { first_cycle: cycles.start, ..camera.frames })
}

/// The first multiple of `step_cycles` in which some packets will never move again, up to `end`.
pub(super) fn locked_by(scenario: &Scenario, step_cycles: Cycle, end: Cycle) -> Result<Cycle> {
    let mut simulation = Replay::new(scenario, Detail::Nothing)?.simulation;
    let mut until = 0;
    while until < end && !simulation.is_over() && simulation.knot().is_none() {
        // An empty network cannot lock up, so one step may cross any idle stretch.
        while simulation.network.packets_held() == 0 && simulation.network.now() < end {
            simulation.step(end, &mut |_, _| {})?;
        }
        until = (simulation.network.now() + 1).next_multiple_of(step_cycles);
        simulation.run_until(until, |_| {})?;
    }
    Ok(until)
}
