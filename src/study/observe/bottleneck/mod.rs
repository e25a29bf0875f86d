//! Names what limits a run, from figures that every run has anyway.

mod pressure;

use serde::{Deserialize, Serialize};

use super::Ending;
use super::deliveries::NodeTallies;
use super::lone::Trip;
use crate::deadlock::{LinkRole, Place};
use crate::link::FlowControl;
use crate::link::timing::{LinkKind, Timing};
use crate::measure::Tally;
use crate::network::Network;
use crate::study::Scenario;
use crate::study::verdict::Verdict;
use crate::units::{Channel, LinkId};
use pressure::{FULL, Pressure, Pressures, credit_loop_cycles, place_cycles, turnaround_cycles};

/// The most links that a bottleneck lists.
const MOST_LINKS: usize = 256;
/// A source is starved if it sends less than this share of the mean.
const STARVED: f64 = 0.5;
/// A closed loop is held back by the network, not by its window, at this many unloaded latencies.
const CONGESTED: f64 = 1.5;
/// Requests are held back if they fall this many standard deviations short of their load.
const SHORTFALL_DEVIATIONS: f64 = 5.0;

/// What limits a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bottleneck {
    /// Its kind, for programs.
    pub cause: Cause,
    /// What it is, and the evidence.
    pub sentence: String,
    /// The links that the sentence is about, or the first 256.
    pub links: Vec<LinkId>,
}

/// The kinds of bottleneck.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// Nothing is near its limit.
    None,
    /// Some packets will never move again.
    Deadlock,
    /// Some links are full.
    Links,
    /// The one medium of a bus is.
    Bus,
    /// A link idles because its credits take longer to return than its buffers last.
    CreditLoop,
    /// A link idles while its few VCs pass from one packet to the next.
    Vcs,
    /// Some nodes spend all their time on the overhead of packets, or their receive queues are full.
    Endpoints,
    /// Packets wait for each other's VCs, buffers and switch ports while links have room.
    Blocking,
    /// Nodes wait for replies, with as many requests outstanding as they may have.
    Window,
    /// Packets are created in bursts, and spend most of their time in source queues.
    Sources,
}

/// What is known of a run that has ended.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub scenario: &'a Scenario,
    pub ending: Ending<'a>,
    /// The measured packets.
    pub total: Tally,
    pub senders: f64,
    pub network: &'a Network,
    pub nodes: Option<&'a NodeTallies>,
}

/// The resource that is nearest its limit, if that is full. Otherwise whatever else holds packets up.
pub(super) fn find(evidence: &Evidence<'_>) -> Bottleneck {
    let Evidence { scenario, ending, network, .. } = evidence;
    if ending.verdict == Verdict::Deadlocked {
        return evidence.deadlock();
    } else if network.moving_cycles() > u32::MAX.into() {
        return found(Cause::None, [], "the run is too long to tell without `run.measure`".into());
    }
    let is_saturated = ending.verdict == Verdict::Saturated;
    let all = Pressures::of(evidence, is_saturated && scenario.workload.pattern().is_some());
    if all.links.share == 0.0 {
        return found(Cause::None, [], "none: no flit crossed a link".into());
    }
    let mut bottleneck =
        evidence.full_resource(&all).unwrap_or_else(|| evidence.without_full_resource(&all));
    bottleneck.sentence += &evidence.starved_source(&all).unwrap_or_default();
    bottleneck
}

fn found(cause: Cause, links: impl IntoIterator<Item = LinkId>, sentence: String) -> Bottleneck {
    Bottleneck { cause, sentence, links: links.into_iter().take(MOST_LINKS).collect() }
}

fn percent(share: f64) -> String {
    let digits =
        if share < 0.0995 { (1.0 - (100.0 * share).log10().floor()).min(9.0) } else { 0.0 };
    format!("{:.*}%", digits as usize, 100.0 * share)
}

fn counted(count: impl Into<f64>, noun: &str) -> String {
    let count = (count.into() * 10.0).round() / 10.0;
    format!("{count} {noun}{}", if count == 1.0 { "" } else { "s" })
}

impl Evidence<'_> {
    fn mean_flits(&self) -> f64 {
        match self.total.packets {
            0 => self.scenario.workload.mean_packet_flits(),
            _ => self.total.per_packet(self.total.flits),
        }
    }

    fn measured_cycles(&self) -> f64 {
        (self.ending.cycles - self.ending.warmup_cycles).max(1) as f64
    }

    fn place(&self, link: LinkId) -> Place {
        Place::new(&self.scenario.network.topology, Channel { link, vc: 0 })
    }

    fn name(&self, link: LinkId) -> String {
        self.place(link).link_name(&self.scenario.network.topology)
    }

    fn timing(&self, link: LinkId) -> Timing {
        Timing::of(&self.scenario.network.topology, &self.scenario.network.link, link)
    }

    /// What the shares are shares of.
    fn period(&self) -> &'static str {
        let is_steady = self.scenario.workload.load().is_some()
            && self.network.arrivals_since() == self.ending.warmup_cycles;
        if is_steady { "the time" } else { "the whole run" }
    }

    fn busiest(&self, links: &Pressure) -> String {
        let (name, share) = (self.name(links.link), percent(links.share));
        format!("the busiest link, {name}, is busy {share} of {}", self.period())
    }

    fn deadlock(&self) -> Bottleneck {
        let topology = &self.scenario.network.topology;
        let cycle = self.ending.knot_report.map_or(&[][..], |report| &report.cycle);
        let sentence = match cycle.first() {
            Some(first) => format!(
                "a deadlock: each packet in a cycle of {} through {} waits for the next",
                counted(cycle.len() as u32, "channel"),
                first.link_name(topology)
            ),
            None => "a deadlock: packets wait behind one that has no route".to_owned(),
        };
        let mut links: Vec<_> = self.ending.knot.iter().map(|blocked| blocked.at.link).collect();
        links.dedup();
        found(Cause::Deadlock, links, sentence)
    }

    fn full_resource(&self, all: &Pressures) -> Option<Bottleneck> {
        let is_saturated = self.ending.verdict == Verdict::Saturated;
        let overhead =
            if all.sending.share > all.receiving.share { &all.sending } else { &all.receiving };
        if overhead.is_full() {
            return Some(self.overhead(overhead));
        } else if self.scenario.network.link.bus.is_some() && (all.bus >= FULL || is_saturated) {
            return Some(self.bus(all.bus));
        }
        [
            (&all.links, Self::full_links as fn(&Self, &Pressures) -> Bottleneck),
            (&all.places, Self::receive_queue),
            (&all.credits, Self::credit_loop),
            (&all.vcs, Self::turnaround),
        ]
        .into_iter()
        .find_map(|(pressure, explain)| pressure.is_full().then(|| explain(self, all)))
    }

    fn without_full_resource(&self, all: &Pressures) -> Bottleneck {
        let Self { scenario, ending, total, .. } = self;
        let queued = total.queue_cycles as f64 / total.latency_cycles.max(1) as f64;
        let shortfall = self.request_shortfall();
        let is_overloaded =
            ending.verdict == Verdict::Saturated || shortfall.is_some() && self.is_congested(all);
        let outlasts_buffer = self.mean_flits() > scenario.network.router.buffer_flits.into();
        let busiest = match scenario.network.link.bus {
            Some(_) => format!("the bus is busy {} of {}", percent(all.bus), self.period()),
            None => self.busiest(&all.links),
        };
        let links = [all.links.link];
        if all.credits.share > all.links.share && (is_overloaded || outlasts_buffer) {
            self.credit_loop(all)
        } else if is_overloaded {
            let (vcs, flits) = (scenario.network.router.vcs, scenario.network.router.buffer_flits);
            let sentence = format!(
                "head-of-line blocking: packets that wait hold up those behind them in {} of {}, \
                 and no link is full; {busiest}",
                counted(vcs, "VC"),
                counted(flits, "flit"),
            );
            found(Cause::Blocking, links, sentence)
        } else if let Some(share) = shortfall {
            let sentence = format!(
                "the limit on outstanding requests holds the nodes to {} of their load; {busiest}",
                percent(share)
            );
            found(Cause::Window, links, sentence)
        } else if queued > 0.5 {
            let sentence = format!(
                "packets are created faster than they can leave, for a while, and spend {} of their \
                 latency in source queues; {busiest}",
                percent(queued)
            );
            found(Cause::Sources, links, sentence)
        } else {
            found(Cause::None, links, format!("nothing is full: {busiest}"))
        }
    }

    /// Whether packets take much longer than one of the mean length and distance would alone.
    fn is_congested(&self, all: &Pressures) -> bool {
        let (spec, total) = (&self.scenario.network, &self.total);
        let routers = total.per_packet(total.hops).round() as u32 + 1;
        let typical = Trip { flits: self.mean_flits().round() as u32, routers, ..Trip::default() };
        let overhead = f64::from(spec.endpoint.send_cycles + spec.endpoint.receive_cycles);
        let alone = typical.cycles(spec) as f64 + overhead + all.odd_link_cycles;
        total.per_packet(total.latency_cycles) > CONGESTED * alone
    }

    /// The share of their load that closed-loop nodes achieve, if that is clearly less than all.
    fn request_shortfall(&self) -> Option<f64> {
        let workload = &self.scenario.workload;
        let load = workload.load().filter(|_| workload.has_replies())?;
        let expected = load * self.senders * self.measured_cycles() / workload.mean_packet_flits();
        let share = self.total.packets as f64 / 2.0 / expected;
        let draws = expected.min(self.senders * self.measured_cycles() / workload.burst_cycles());
        (share < FULL.min(1.0 - SHORTFALL_DEVIATIONS / draws.sqrt())).then_some(share)
    }

    fn full_links(&self, Pressures { links, .. }: &Pressures) -> Bottleneck {
        let spec = &self.scenario.network;
        let share = format!("busy {} of {}", percent(links.share), self.period());
        let mut sentence = match links.full.len() {
            1 => format!("the link {} is full: it is {share}", self.name(links.link)),
            count => format!(
                "{count} links are full, led by {}, which is {share}",
                self.name(links.link)
            ),
        };
        let is_inner = LinkKind::of(&spec.topology, links.link) == LinkKind::Inner;
        let shakes_hands = is_inner && spec.link.flow_control == FlowControl::Handshake;
        match self.timing(links.link).period_cycles {
            1 => {}
            cycles if shakes_hands => {
                sentence += &format!(", at {cycles} cycles for each handshake")
            }
            cycles => sentence += &format!(", at {cycles} cycles for each flit"),
        }
        found(Cause::Links, links.full.iter().copied(), sentence)
    }

    fn credit_loop(&self, Pressures { credits, links, .. }: &Pressures) -> Bottleneck {
        let (spec, timing) = (&self.scenario.network, self.timing(credits.link));
        let cycles = credit_loop_cycles(spec, credits.link, timing);
        let flits = f64::from(spec.router.buffer_flits);
        let sentence = format!(
            "the credit loop of {} is longer than the buffer of {}{}, so a VC can use at most {} of \
             a link such as {}; {}",
            counted(cycles, "cycle"),
            counted(flits, "flit"),
            if timing.period_cycles > 1 { " lasts" } else { "" },
            percent(flits * f64::from(timing.period_cycles) / cycles),
            self.name(credits.link),
            self.busiest(links),
        );
        found(Cause::CreditLoop, credits.links(), sentence)
    }

    fn turnaround(&self, Pressures { vcs, links, .. }: &Pressures) -> Bottleneck {
        let (spec, timing) = (&self.scenario.network, self.timing(vcs.link));
        let idle = turnaround_cycles(spec, vcs.link, timing, self.mean_flits());
        let sentence = format!(
            "too few VCs: a VC of {} is hardly ever free, and idles for at least {} between \
             packets of {}; {}",
            self.name(vcs.link),
            counted(idle, "cycle"),
            counted(self.mean_flits(), "flit"),
            self.busiest(links),
        );
        found(Cause::Vcs, vcs.links(), sentence)
    }

    fn receive_queue(&self, Pressures { places, links, .. }: &Pressures) -> Bottleneck {
        let spec = &self.scenario.network;
        let sentence = format!(
            "the receive queue after {} is full: it has {}, and a packet holds one for at least {}; {}",
            self.name(places.link),
            counted(spec.endpoint.queue_packets.unwrap_or(0), "place"),
            counted(place_cycles(spec, self.timing(places.link), self.mean_flits()), "cycle"),
            self.busiest(links),
        );
        found(Cause::Endpoints, places.links(), sentence)
    }

    fn overhead(&self, pressure: &Pressure) -> Bottleneck {
        let endpoint = &self.scenario.network.endpoint;
        let (node, work, cycles) = match self.place(pressure.link).link {
            LinkRole::FromNode(node) => (node, "sending", endpoint.send_cycles),
            LinkRole::ToNode(node) => (node, "receiving", endpoint.receive_cycles),
            LinkRole::Port(_) => unreachable!("overhead is spent at nodes"),
        };
        let others = match pressure.full.len() - 1 {
            0 => String::new(),
            more => format!(", and {} nearly as much", counted(more as u32, "other node")),
        };
        let sentence = format!(
            "node {node} spends {} of {} on the overhead of {work} packets, at {} each{others}",
            percent(pressure.share),
            self.period(),
            counted(cycles, "cycle"),
        );
        found(Cause::Endpoints, pressure.links(), sentence)
    }

    fn bus(&self, share: f64) -> Bottleneck {
        let rest = if share < FULL { ", and loses the rest to arbitration and stalls" } else { "" };
        let sentence = format!(
            "the bus is full: it carries flits {} of {}{rest}",
            percent(share),
            self.period()
        );
        found(Cause::Bus, [], sentence)
    }

    /// A clause on the source that gets least into a saturated network, if it gets far less than most.
    fn starved_source(&self, Pressures { injected, .. }: &Pressures) -> Option<String> {
        let pattern = self.scenario.workload.pattern().filter(|_| !injected.is_empty())?;
        let rates = || pattern.sources().map(|node| (node, injected[node as usize]));
        let mean = rates().map(|(_, rate)| rate).sum::<f64>() / self.senders;
        let (node, least) = rates().min_by(|one, other| one.1.total_cmp(&other.1))?;
        let share = if least > 0.0 { percent(least / mean) } else { "0%".to_owned() };
        (least < STARVED * mean)
            .then(|| format!("; node {node} is starved, and sends {share} of the nodes' mean"))
    }
}
