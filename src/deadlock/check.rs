//! The check: the cheap arguments first, then the search for a deadlock.

use serde::{Deserialize, Serialize};

use super::channels::{Channels, Scope};
use super::explore::{Detail, Plan, Survey};
use super::flow::Flow;
use super::limits::{Limits, TooLarge};
use super::placement::{Order, place};
use super::replay::{random_flows, trial};
use super::waits::Waits;
use super::{Argument, Certificate, Check, Fault, Finding, Verdict, Witness, proof};
use crate::Cancel;
use crate::network::NetworkSpec;
use crate::router::Switching;

/// The most sets of flows that a check simulates, besides random ones.
const MOST_TRIALS: usize = 3;

/// Decides whether any traffic can deadlock a network. `has_replies` is
/// [`Workload::has_replies`](crate::workloads::Workload::has_replies).
///
/// `progress` is told how many destinations of how many are done, in each pass over them. The result
/// does not depend on `threads`.
pub fn check(
    spec: &NetworkSpec,
    has_replies: bool,
    threads: usize,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Check {
    Checker::new(spec, has_replies, Limits::FULL, threads, progress, &Cancel::default()).run(true)
}

/// As [`check`], unless another thread cancels it.
pub(crate) fn check_unless(
    cancel: &Cancel,
    spec: &NetworkSpec,
    has_replies: bool,
    threads: usize,
) -> crate::Result<Check> {
    let check =
        Checker::new(spec, has_replies, Limits::FULL, threads, &|_, _| {}, cancel).run(true);
    cancel.check().map(|()| check)
}

/// Follows every route, and returns one on which a packet is lost. The outer `None` means that
/// this would take more than a few seconds.
pub(crate) fn lost_route(spec: &NetworkSpec, cancel: &Cancel) -> Option<Option<Fault>> {
    let plan = Checker::new(spec, false, Limits::PATIENT, 1, &|_, _| {}, cancel).plan;
    if matches!(Survey::of_phases(plan), Ok(Some(_))) {
        return Some(None);
    }
    Some(Survey::new(plan, Detail::Merged).ok()?.fault.filter(Fault::is_fatal))
}

/// The answer of a [`quick_proof`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QuickProof {
    /// What [`check`] says too, unless it is undecided: `check` goes on to try simulations.
    pub verdict: Verdict,
    /// Why the network is deadlock-free, if it is.
    pub argument: Option<Argument>,
}

/// The verdict on a network, if it takes no more work than one core does in about 50 ms.
pub fn quick_proof(spec: &NetworkSpec, has_replies: bool) -> Option<QuickProof> {
    let cancel = Cancel::default();
    let mut checker = Checker::new(spec, has_replies, Limits::QUICK, 1, &|_, _| {}, &cancel);
    let check = checker.run(false);
    let argument = match &check.finding {
        Finding::DeadlockFree(certificate) => Some(certificate.argument),
        Finding::Undecided { .. } if checker.limit_met.is_some() => return None,
        _ => None,
    };
    Some(QuickProof { verdict: check.verdict(), argument })
}

struct Checker<'a> {
    plan: Plan<'a>,
    check: Check,
    limit_met: Option<TooLarge>,
    /// Traffic that is likely to deadlock, and whether it is made of requests.
    suspects: Vec<(Vec<Flow>, bool)>,
}

impl<'a> Checker<'a> {
    fn new(
        spec: &'a NetworkSpec,
        has_replies: bool,
        limits: Limits,
        threads: usize,
        progress: &'a (dyn Fn(u64, u64) + Sync),
        cancel: &'a Cancel,
    ) -> Self {
        let couples_replies = has_replies && spec.endpoint.queue_packets.is_some();
        let finding = Finding::Undecided { reason: String::new(), cycle: Vec::new() };
        Self {
            plan: Plan { spec, couples_replies, limits, threads, progress, cancel },
            check: Check { finding, size: None, livelock: None, includes_replies: couples_replies },
            limit_met: None,
            suspects: Vec::new(),
        }
    }

    fn run(&mut self, may_simulate: bool) -> Check {
        let finding = self.decide(may_simulate).unwrap_or_else(|limit| {
            self.limit_met = Some(limit);
            Finding::Undecided { reason: limit.to_string(), cycle: Vec::new() }
        });
        Check { finding, ..self.check.clone() }
    }

    fn decide(&mut self, may_simulate: bool) -> Result<Finding, TooLarge> {
        if let Some(certificate) = self.prove_by_phases()? {
            return Ok(Finding::DeadlockFree(certificate));
        }
        let survey = Survey::new(self.plan, Detail::Merged)?;
        let channels = Channels::new(self.plan, &survey, Scope::Everything)?;
        let graph = proof::dependences(&channels)?;
        self.check.size = Some(proof::size(&channels, &graph));
        match survey.fault.clone() {
            // A table with any loop is refused by `run`, even one with a way out.
            Some(fault) if fault.is_fatal() || self.plan.spec.routing.defect().is_some() => {
                return Ok(Finding::Unreachable(fault));
            }
            livelock => self.check.livelock = livelock,
        }
        if let Some(certificate) = proof::acyclic(&channels, &graph) {
            return Ok(Finding::DeadlockFree(certificate));
        }
        // A step that is too large may leave room for another to decide.
        let steps = [Self::by_escape, Self::by_waits, Self::by_exact_escape, Self::by_menus];
        for step in steps {
            match step(self, &survey) {
                Ok(Some(finding)) => return Ok(finding),
                Ok(None) => {}
                Err(limit) => self.limit_met = Some(limit),
            }
        }
        if may_simulate
            && !self.plan.cancel.is_cancelled()
            && let Some(witness) = self.find_by_trial()
        {
            return Ok(Finding::Deadlock(witness));
        }
        let cycle = graph.short_cycles(1).concat();
        let cycle = cycle.iter().map(|&vertex| channels.place(vertex)).collect();
        Ok(Finding::Undecided { reason: self.doubt(&survey), cycle })
    }

    fn prove_by_phases(&mut self) -> Result<Option<Certificate>, TooLarge> {
        let Some(survey) = Survey::of_phases(self.plan)? else { return Ok(None) };
        let channels = Channels::new(self.plan, &survey, Scope::Everything)?;
        let graph = proof::dependences(&channels)?;
        self.check.size = Some(proof::size(&channels, &graph));
        proof::acyclic(&channels, &graph).map_or_else(|| proof::escape(&channels), |c| Ok(Some(c)))
    }

    fn by_escape(&mut self, survey: &Survey) -> Result<Option<Finding>, TooLarge> {
        let channels = Channels::new(self.plan, survey, Scope::Everything)?;
        Ok(proof::escape(&channels)?.map(Finding::DeadlockFree))
    }

    /// Merging stops can only add indirect dependences, which only wormhole switching has.
    fn by_exact_escape(&mut self, survey: &Survey) -> Result<Option<Finding>, TooLarge> {
        let router = &self.plan.spec.router;
        if router.switching != Switching::Wormhole
            || proof::escape_obstacle(router, survey).is_some()
        {
            return Ok(None);
        }
        self.by_escape(&Survey::new(self.plan, Detail::ByDestination)?)
    }

    /// Looks at the packets that have one choice: all of them, unless the routing is adaptive.
    fn by_waits(&mut self, survey: &Survey) -> Result<Option<Finding>, TooLarge> {
        self.drain_or_trap(survey, !survey.records.is_adaptive)
    }

    fn by_menus(&mut self, survey: &Survey) -> Result<Option<Finding>, TooLarge> {
        match survey.records.is_adaptive {
            true => self.drain_or_trap(&Survey::new(self.plan, Detail::Menus)?, true),
            false => Ok(None),
        }
    }

    fn drain_or_trap(
        &mut self,
        survey: &Survey,
        has_every_wait: bool,
    ) -> Result<Option<Finding>, TooLarge> {
        let everything = Channels::new(self.plan, survey, Scope::Everything)?;
        if has_every_wait
            && self.plan.spec.router.switching != Switching::Wormhole
            && let Some(certificate) = Waits::new(&everything)?.drain_order()
        {
            return Ok(Some(Finding::DeadlockFree(certificate)));
        }
        let mut witness = self.find_trap(&Channels::new(self.plan, survey, Scope::Routing)?)?;
        if witness.is_none() && self.plan.couples_replies {
            witness = self.find_trap(&everything)?;
        }
        Ok(witness.map(Finding::Deadlock))
    }

    /// A trap whose packets can certainly get into it. Others become suspects.
    fn find_trap(&mut self, channels: &Channels) -> Result<Option<Witness>, TooLarge> {
        let NetworkSpec { router, routing, link, .. } = self.plan.spec;
        let room_flits = link.watermarks.map_or(router.buffer_flits, |marks| marks.off_flits);
        let fits_buffer = routing.most_header_flits() < room_flits;
        for trap in Waits::new(channels)?.traps() {
            let certain = match trap.waits.iter().any(|wait| wait.cause.is_none()) {
                // A long enough row of requests in a source queue holds up the replies behind it.
                true => (router.classes.count == 1).then_some(Order::Ignored),
                false => (fits_buffer && !channels.couples_replies).then_some(Order::Strict),
            };
            if let Some(witness) = certain.and_then(|order| place(channels, &trap, order)) {
                return Ok(Some(witness));
            }
            if self.suspects.len() < MOST_TRIALS
                && let Some(witness) = place(channels, &trap, Order::Ignored)
            {
                self.suspects.push((witness.flows, witness.involves_replies));
            }
        }
        Ok(None)
    }

    /// The last resort: overloads the simulated network. A knot there is a deadlock beyond doubt.
    fn find_by_trial(&self) -> Option<Witness> {
        let Plan { spec, couples_replies, .. } = self.plan;
        let random = (random_flows(spec, couples_replies), couples_replies);
        self.suspects.iter().cloned().chain([random]).find_map(|(flows, with_replies)| {
            let knot = trial(spec, &flows, with_replies).knot?;
            Some(Witness::from_knot(knot, flows, with_replies))
        })
    }

    fn doubt(&self, survey: &Survey) -> String {
        let no_proof = proof::escape_obstacle(&self.plan.spec.router, survey)
            .unwrap_or("the escape channels' extended graph was not shown to be acyclic");
        let no_witness = match (self.limit_met, self.suspects.is_empty()) {
            (Some(limit), _) => format!("the search was cut short, as {limit}"),
            (None, true) => "no packets of one buffer each can block each other".to_owned(),
            (None, false) => "no order was found in which packets can fill a cycle".to_owned(),
        };
        format!(
            "the dependence graph has a cycle, and {no_proof}; but {no_witness}, and a short \
             overload did not lock the simulated network"
        )
    }
}
