//! Runs an algorithm's processes as a workload.

use std::sync::Arc;

use super::io::{Due, Io, Services};
use super::post::Channel;
use super::{Algorithm, Machine, Process, ProcessId};
use crate::Result;
use crate::memory::Watch;
use crate::network::{Events, Network};
use crate::random::Seed;
use crate::units::Cycle;
use crate::workloads::{Created, Outcome, Traffic, Workload};

/// A packet in flight takes as much memory as this many units of a [`Watch`]'s work.
const PACKET_WORK: u64 = 4;

struct Program<A> {
    machine: Arc<Machine>,
    algorithm: Arc<A>,
}

impl Machine {
    /// The workload that runs an algorithm here. It must have as many processes as the machine.
    pub fn running(self, algorithm: impl Algorithm) -> Arc<dyn Workload> {
        Arc::new(Program { machine: Arc::new(self), algorithm: Arc::new(algorithm) })
    }
}

impl<A: Algorithm> Workload for Program<A> {
    fn is_sparse(&self) -> bool {
        true
    }

    fn start(&self, seed: u64) -> Result<Box<dyn Traffic>> {
        let processes = self.algorithm.processes(Seed::new(seed, "inputs"));
        assert_eq!(processes.len(), self.machine.hosts.len(), "every process needs a host");
        let background = self.machine.background.as_ref().map(|load| load.start(seed));
        Ok(Box::new(Execution {
            algorithm: Arc::clone(&self.algorithm),
            processes,
            services: Services::new(Arc::clone(&self.machine), Seed::new(seed, "processes")),
            background: background.transpose()?,
            memory: Watch::new(),
            background_events: Events::default(),
            arrived: Vec::new(),
            due: Vec::new(),
        }))
    }
}

/// In each cycle a node handles its one delivery and then its timers in the order of their setting,
/// so the order in which nodes are visited changes nothing.
struct Execution<A: Algorithm> {
    algorithm: Arc<A>,
    processes: Vec<A::Process>,
    services: Services<A::Process>,
    background: Option<Box<dyn Traffic>>,
    /// In one cycle the processes may send on every edge of their graph.
    memory: Watch,
    // The rest are kept only for their memory.
    background_events: Events,
    arrived: Vec<(Channel, <A::Process as Process>::Message)>,
    due: Vec<(ProcessId, Due<A::Process>)>,
}

impl<A: Algorithm> Execution<A> {
    /// Once this holds the processes stop, and their last packets drain.
    fn has_reached_goal(&self) -> bool {
        let tally = &self.services.tally;
        match self.algorithm.tasks() {
            Some(tasks) => tally.completed_tasks >= tasks,
            None => tally.finished as usize == self.processes.len(),
        }
    }

    fn is_quiet(&self) -> bool {
        self.services.post.is_empty() && self.services.agenda_len == 0
    }

    fn run_background(&mut self, events: &Events, network: &mut Network) -> Result<()> {
        let Some(background) = &mut self.background else { return Ok(()) };
        let (own, first_id) = (&mut self.background_events, self.services.first_packet_id);
        own.clone_from(events);
        own.deliveries.retain(|delivery| delivery.offer.id < first_id);
        own.departures.retain(|offer| offer.id < first_id);
        background.act(own, network)
    }

    fn collect_arrivals(&mut self, events: &Events) {
        let Services { post, tally, first_packet_id, .. } = &mut self.services;
        for delivery in events.deliveries.iter().filter(|it| it.offer.id >= *first_packet_id) {
            let hand_over = |channel, message| self.arrived.push((channel, message));
            tally.reordered_packets += u64::from(!post.arrive(delivery.offer.id, hand_over));
        }
    }

    fn run_handlers(&mut self, network: &mut Network) -> Result<()> {
        let Self { processes, services, arrived, due, memory, .. } = self;
        let now = network.now();
        if now == 0 {
            for (id, process) in (0..).zip(processes.iter_mut()) {
                process.start(&mut Io { id, services, network });
                memory.check(PACKET_WORK * services.created.packets)?;
            }
        }
        for ((from, id), message) in arrived.drain(..) {
            if services.machine.handler_cycles == 0 {
                due.push((id, Due::Message(from, message)));
            } else {
                Io { id, services, network }.queue_for_handler(from, message);
            }
        }
        // A handler may set a timer for this very cycle.
        loop {
            let timers = services.agenda.take(now);
            services.agenda_len -= timers.len();
            due.extend(timers);
            if due.is_empty() {
                return Ok(());
            }
            services.tally.cycles = now;
            for (id, event) in due.drain(..) {
                let (process, io) =
                    (&mut processes[id as usize], &mut Io { id, services, network });
                match event {
                    Due::Message(from, message) => process.receive(from, message, io),
                    Due::Timer(timer) => process.timer(timer, io),
                }
                memory.check(PACKET_WORK * services.created.packets)?;
            }
        }
    }
}

impl<A: Algorithm> Traffic for Execution<A> {
    fn act(&mut self, events: &Events, network: &mut Network) -> Result<()> {
        self.collect_arrivals(events);
        if self.has_reached_goal() {
            self.arrived.clear();
        } else {
            self.run_handlers(network)?;
        }
        self.run_background(events, network)
    }

    fn next_wake(&self, limit: Cycle) -> Cycle {
        let limit = self.background.as_ref().map_or(limit, |traffic| traffic.next_wake(limit));
        if self.services.agenda_len == 0 || self.has_reached_goal() {
            return limit;
        }
        self.services.agenda.next_due(limit)
    }

    fn is_finished(&self) -> bool {
        self.is_quiet() || self.services.post.is_empty() && self.has_reached_goal()
    }

    fn created(&self, now: Cycle) -> Created {
        let own = self.services.created;
        let other =
            self.background.as_ref().map(|traffic| traffic.created(now)).unwrap_or_default();
        Created { packets: own.packets + other.packets, flits: own.flits + other.flits }
    }

    fn outcome(&mut self, _now: Cycle) -> Outcome {
        let tally = &self.services.tally;
        let mut outcome = Outcome::default();
        if self.has_reached_goal() || self.is_quiet() {
            outcome = self.algorithm.outcome(&self.processes, tally);
        } else {
            outcome.figures.insert("verified".into(), false.into());
            outcome.failure = Some("the run ended before the algorithm did".into());
        }
        if !self.has_reached_goal() {
            outcome.failure.get_or_insert_with(|| {
                format!(
                    "the processes hang from cycle {}: no message or timer is left",
                    tally.cycles
                )
            });
        }
        tally.add_to(&mut outcome);
        outcome
    }
}
