//! Explores the routes to every destination, on several threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::menus::WaySets;
use super::recorder::{Detail, Recorder, Records, Stop, Turn};
use super::routes::Routes;
use crate::Cancel;
use crate::deadlock::limits::{Limits, TooLarge};
use crate::deadlock::route_fault::Fault;
use crate::network::NetworkSpec;
use crate::routing::Routing;
use crate::topology::{Target, Topology};
use crate::units::{NodeId, RouterId, VcMask};

/// Destinations that a thread takes at a time.
const BATCH: usize = 16;

/// What is to be explored, and with what means.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub spec: &'a NetworkSpec,
    /// Whether a request can wait for a reply to leave.
    pub couples_replies: bool,
    pub limits: Limits,
    pub threads: usize,
    /// Is told how many destinations of how many are done.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
    pub cancel: &'a Cancel,
}

/// What all the routes have in common.
#[derive(Debug)]
pub struct Survey {
    pub records: Records,
    pub sets: WaySets,
    /// The gravest fault, of the lowest destination.
    pub fault: Option<Fault>,
}

impl Survey {
    /// Explores the network's routing function.
    pub fn new(plan: Plan, detail: Detail) -> Result<Self, TooLarge> {
        let sets = Mutex::default();
        let (records, fault) =
            explore(plan, plan.spec.routing.as_ref(), detail, plan.couples_replies, &sets)?;
        Ok(Self { records, sets: sets.into_inner().expect("no thread panics"), fault })
    }

    /// Explores the halves of a two-phase routing, and joins the end of every first half to the
    /// beginning of every second half at its router. `None` if there are no halves, or one has a fault.
    pub fn of_phases(plan: Plan) -> Result<Option<Self>, TooLarge> {
        let Some([first, second]) = plan.spec.routing.phases() else { return Ok(None) };
        let sets = Mutex::default();
        let half = |routing: &dyn Routing| explore(plan, routing, Detail::Merged, true, &sets);
        let ((first, None), (second, None)) = (half(first.as_ref())?, half(second.as_ref())?)
        else {
            return Ok(None);
        };
        let sets = sets.into_inner().expect("no thread panics");
        let records = join(&plan.spec.topology, &sets, first, second, plan.limits)?;
        Ok(Some(Self { records, sets, fault: None }))
    }
}

fn explore(
    plan: Plan,
    routing: &dyn Routing,
    detail: Detail,
    with_injection: bool,
    sets: &Mutex<WaySets>,
) -> Result<(Records, Option<Fault>), TooLarge> {
    let Plan { spec: NetworkSpec { topology, router, .. }, limits, .. } = plan;
    let destinations: Vec<NodeId> = topology.live_nodes().collect();
    let telling = destinations.first().and_then(|&first| routing.telling_sources(first));
    let sources = telling.map_or(destinations.len(), |sources| sources.len());
    let most_steps = limits.steps_per_destination(destinations.len() as u64, sources as u64)?;
    let injection_vcs = with_injection.then(|| VcMask::all(router.classes.own_vcs));
    let (taken, done, has_failed) = <(AtomicUsize, AtomicUsize, AtomicBool)>::default();
    let work = || {
        let mut routes = Routes::new(topology, routing, router.classes.routing_vcs(), sets);
        let mut recorder = Recorder::new(topology.routers(), detail, injection_vcs);
        let mut fault = None;
        while let Some(batch) = destinations.chunks(BATCH).nth(taken.fetch_add(1, Relaxed))
            && !has_failed.load(Relaxed)
        {
            for &destination in batch {
                // A cancelled check gives up as a large one does, and its verdict is thrown away.
                let most_steps = if plan.cancel.is_cancelled() { 0 } else { most_steps };
                routes.explore(destination, most_steps).ok_or(TooLarge::Steps)?;
                recorder.record(&routes);
                limits.allow_records(recorder.records.turns.len())?;
                limits.allow_records(recorder.records.len() / 2)?;
                fault = Fault::graver(fault, routes.fault());
            }
            let done = done.fetch_add(batch.len(), Relaxed) + batch.len();
            (plan.progress)(done as u64, destinations.len() as u64);
        }
        Ok((recorder.records, fault))
    };
    let work = || work().inspect_err(|_: &TooLarge| has_failed.store(true, Relaxed));
    let helpers = plan.threads.min(destinations.len() / BATCH).saturating_sub(1);
    let (mut records, fault) = std::thread::scope(|scope| {
        let helpers: Vec<_> = (0..helpers).map(|_| scope.spawn(work)).collect();
        helpers.into_iter().fold(work(), |all, helper| {
            let (more, other_fault) = helper.join().expect("no thread panics")?;
            let (mut records, fault) = all?;
            records.merge(more);
            Ok((records, Fault::graver(fault, other_fault)))
        })
    })?;
    if records.lacks_escape {
        (records.arrivals, records.detours) = Default::default();
    }
    limits.allow_records(records.turns.len().max(records.len() / 2))?;
    Ok((records, fault))
}

fn join(
    topology: &Topology,
    sets: &WaySets,
    mut first: Records,
    mut second: Records,
    limits: Limits,
) -> Result<Records, TooLarge> {
    let end_of = |link| match topology.target(link) {
        Target::Router { router, .. } => router,
        _ => unreachable!("records are of links into routers"),
    };
    let is_injection = |link| link >= topology.injection_link(0);
    let leaves = |router, set| {
        let target = |way: &super::Way| topology.target(topology.output(router, way.port));
        sets.get(set).iter().any(|way| matches!(target(way), Target::Node(_)))
    };

    let mut beginnings = FxHashMap::<RouterId, Vec<Turn>>::default();
    for (turn, _) in second.turns.extract_if(|turn, _| is_injection(turn.link)) {
        beginnings.entry(end_of(turn.link)).or_default().push(turn);
    }
    let ends: Vec<_> =
        first.turns.extract_if(|turn, _| leaves(end_of(turn.link), turn.wanted)).collect();
    for (end, destination) in ends {
        for &Turn { wanted, is_all, .. } in beginnings.get(&end_of(end.link)).into_iter().flatten()
        {
            second.turns.insert(Turn { wanted, is_all: is_all & end.is_all, ..end }, destination);
        }
        limits.allow_records(second.turns.len())?;
    }

    let later = |stop: Stop| Stop { tag: stop.tag + 2, ..stop };
    let mut first_stops = FxHashMap::<RouterId, Vec<Stop>>::default();
    for (_, _, stop) in second.arrivals.extract_if(|arrival| is_injection(arrival.0)) {
        first_stops.entry(stop.router).or_default().push(later(stop));
    }
    second.arrivals =
        second.arrivals.iter().map(|&(link, held, at)| (link, held, later(at))).collect();
    second.detours = second.detours.iter().map(|&(from, to)| (later(from), later(to))).collect();
    for &(_, _, end) in first.arrivals.iter().filter(|(_, _, at)| leaves(at.router, at.escapes)) {
        let next = first_stops.get(&end.router).into_iter().flatten();
        second.detours.extend(next.map(|&stop| (end, stop)));
    }
    first.merge(second);
    Ok(first)
}
