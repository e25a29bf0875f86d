//! Closed-loop traffic: every request is answered, and a node with too many unanswered stops asking.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Generator, NodeStream, Pattern};
use crate::Result;
use crate::calendar::Calendar;
use crate::network::{Delivery, Events, Network, Offer, Role};
use crate::router::MOST_FLITS;
use crate::settings::Settings;
use crate::units::{Cycle, NodeId};
use crate::workloads::{Context, Created, Kind, Outcome, Traffic, Workload};

crate::keys! {
    /// The length of a reply in `request-reply` traffic, in flits. `workload.load` and
    /// `workload.packet_flits` describe the requests.
    REPLY_FLITS: u32 = "workload.reply_flits", default "5", range 1..=MOST_FLITS;
    /// The most unanswered requests that a node of `request-reply` traffic may have: its window.
    OUTSTANDING: u32 = "workload.outstanding", default "16", range 1..=1_000_000;
}

pub(super) const KIND: Kind = Kind {
    names: &["request-reply"],
    summary: "Synthetic requests, each answered by its destination, with a limit on those outstanding.",
    keys: KEYS,
    build: |settings, context| Ok(Arc::new(RequestReply::from_settings(settings, context)?)),
};

#[derive(Debug, Clone)]
struct RequestReply {
    requests: Generator,
    reply_flits: u32,
    reply_class: u8,
    window: u32,
}

impl RequestReply {
    fn from_settings(settings: &mut Settings, context: Context<'_>) -> Result<Self> {
        let requests = Generator::from_settings(settings, context)?;
        let reply_flits = settings.get(&REPLY_FLITS)?;
        context.network.check_packet(reply_flits).map_err(|error| error.about(REPLY_FLITS))?;
        let reply_class = (context.network.router.classes.count - 1) as u8;
        Ok(Self { requests, reply_flits, reply_class, window: settings.get(&OUTSTANDING)? })
    }

    fn reply_to(&self, request: Offer, created: Cycle) -> Offer {
        Offer {
            id: request.id + 1,
            created,
            source: request.destination,
            destination: request.source,
            flits: self.reply_flits,
            class: self.reply_class,
            sender: 0,
            role: Role::Reply,
        }
    }
}

impl Workload for RequestReply {
    fn start(&self, seed: u64) -> Result<Box<dyn Traffic>> {
        let streams = self.requests.streams(seed);
        let mut traffic = ClosedLoop {
            settings: self.clone(),
            outstanding: vec![0; streams.len()],
            streams,
            upcoming: Calendar::new(255),
            asked_at: FxHashMap::default(),
            created: Created::default(),
            before_last_act: (0, Created::default()),
            round_trips: 0,
            round_trip_cycles: 0,
        };
        self.requests.sources().for_each(|node| traffic.plan_request(node));
        Ok(Box::new(traffic))
    }

    fn load(&self) -> Option<f64> {
        Some(self.requests.load())
    }

    fn with_load(&self, load: f64) -> Option<Arc<dyn Workload>> {
        Some(Arc::new(Self { requests: self.requests.with_load(load)?, ..*self }))
    }

    fn most_load(&self) -> f64 {
        self.requests.most_load()
    }

    fn pattern(&self) -> Option<&Pattern> {
        Some(self.requests.pattern())
    }

    fn mean_packet_flits(&self) -> f64 {
        self.requests.mean_flits()
    }

    fn burst_cycles(&self) -> f64 {
        self.requests.burst_cycles()
    }

    fn typical_packets(&self, seed: u64) -> Vec<(Offer, f64)> {
        let requests = self.requests.typical_packets(seed).into_iter();
        let reply = |request| Offer { id: 0, ..self.reply_to(request, 0) };
        requests
            .flat_map(|(request, weight)| [(request, weight), (reply(request), weight)])
            .collect()
    }

    fn has_replies(&self) -> bool {
        true
    }
}

/// A request has an even id, and its reply the next.
struct ClosedLoop {
    settings: RequestReply,
    streams: Vec<NodeStream>,
    outstanding: Vec<u32>,
    /// The next request of each node whose window has room.
    upcoming: Calendar<Offer>,
    asked_at: FxHashMap<u64, Cycle>,
    created: Created,
    /// The last cycle in which it acted, and what it had created before then.
    before_last_act: (Cycle, Created),
    round_trips: u64,
    round_trip_cycles: u128,
}

impl ClosedLoop {
    fn plan_request(&mut self, node: NodeId) {
        let offer = self.settings.requests.next(node, &mut self.streams[node as usize]);
        self.upcoming.push(offer.created, Offer { id: 2 * offer.id, role: Role::Request, ..offer });
    }

    fn close_round_trip(&mut self, reply: &Delivery) {
        let asked_at =
            self.asked_at.remove(&(reply.offer.id - 1)).expect("a reply follows a request");
        self.round_trips += 1;
        self.round_trip_cycles += u128::from(reply.delivered - asked_at);
        let node = reply.offer.destination;
        self.outstanding[node as usize] -= 1;
        if self.outstanding[node as usize] + 1 == self.settings.window {
            self.streams[node as usize].pause_until(reply.delivered);
            self.plan_request(node);
        }
    }
}

impl Traffic for ClosedLoop {
    fn act(&mut self, events: &Events, network: &mut Network) -> Result<()> {
        self.before_last_act = (network.now(), self.created);
        for delivery in &events.deliveries {
            if delivery.offer.role == Role::Request {
                self.created.add(self.settings.reply_flits);
                network.offer(self.settings.reply_to(delivery.offer, delivery.delivered));
            } else {
                self.close_round_trip(delivery);
            }
        }
        let due: smallvec::SmallVec<[Offer; 16]> = self.upcoming.take(network.now()).collect();
        for request in due {
            self.created.add(request.flits);
            self.asked_at.insert(request.id, request.created);
            network.offer(request);
            self.outstanding[request.source as usize] += 1;
            if self.outstanding[request.source as usize] < self.settings.window {
                self.plan_request(request.source);
            }
        }
        Ok(())
    }

    fn next_wake(&self, limit: Cycle) -> Cycle {
        self.upcoming.next_due(limit)
    }

    fn created(&self, now: Cycle) -> Created {
        let (cycle, before) = self.before_last_act;
        if now == cycle { before } else { self.created }
    }

    fn start_measuring(&mut self) {
        (self.round_trips, self.round_trip_cycles) = (0, 0);
    }

    fn outcome(&mut self, _now: Cycle) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.figures.insert("round_trips".into(), self.round_trips.into());
        if self.round_trips > 0 {
            let mean = self.round_trip_cycles as f64 / self.round_trips as f64;
            outcome.figures.insert("mean_round_trip".into(), mean.into());
            outcome.summary.push(("round trip".into(), format!("{mean:.2} cycles on average")));
        }
        outcome
    }
}
