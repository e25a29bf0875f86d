//! Takes the measurements of one run.

use super::bottleneck::{self, Evidence};
use super::deliveries::{FlowTallies, NodeTallies, Span};
use super::series::SeriesTallies;
use super::split::Splitter;
use super::{
    Bottleneck, Buffers, Ending, LatencyParts, LatencySplit, LinkKind, Links, Measurements, Stall,
    replay,
};
use crate::Result;
use crate::measure::Tally;
use crate::network::{Delivery, Detail, Entry, Network, NetworkSpec, Reading, Wanted};
use crate::study::Scenario;
use crate::study::verdict::Verdict;
use crate::topology::Target;
use crate::units::{Cycle, LinkId};

/// A deadlock is looked for this many times in the length of the frames, which end as long after it.
const LOOKS_IN_FRAMES: Cycle = 10;

pub(in crate::study) struct Recorder<'a> {
    scenario: &'a Scenario,
    /// Whether it has any use for deliveries.
    is_listening: bool,
    nodes: Option<NodeTallies>,
    flows: Option<FlowTallies>,
    series: Option<SeriesTallies>,
    split: Option<(Splitter, LatencyParts<i64>)>,
    /// Room for the journal, if that is on.
    entries: Option<Vec<Entry>>,
}

impl<'a> Recorder<'a> {
    /// Attaches to a network in cycle 0.
    pub fn new(scenario: &'a Scenario, network: &mut Network) -> Self {
        let Scenario { measures, network: spec, .. } = scenario;
        let splitter = measures.latency.then(|| Splitter::new(spec));
        let needs_grants = splitter.as_ref().is_some_and(Splitter::needs_grants);
        network.attach(Wanted {
            counters: measures.links,
            occupancy: measures.buffers,
            journal: if needs_grants { Detail::Grants } else { Detail::Nothing },
        });
        // A node's overhead may be the bottleneck.
        let by_node =
            measures.sources || spec.endpoint.send_cycles + spec.endpoint.receive_cycles > 0;
        Self {
            scenario,
            is_listening: by_node || measures.flows || measures.series || measures.latency,
            nodes: by_node.then(|| NodeTallies::new(spec.topology.nodes())),
            flows: measures.flows.then(FlowTallies::default),
            series: measures.series.then(|| SeriesTallies::new(measures.series_cycles)),
            split: splitter.map(|splitter| (splitter, LatencyParts::default())),
            entries: needs_grants.then(Vec::new),
        }
    }

    /// Sees what the network has just done.
    #[inline(always)]
    pub fn record(&mut self, deliveries: &[Delivery], network: &mut Network) {
        if self.is_listening {
            self.listen(deliveries, network);
        }
    }

    #[inline(never)]
    fn listen(&mut self, deliveries: &[Delivery], network: &mut Network) {
        if let (Some(entries), Some((splitter, _))) = (&mut self.entries, &mut self.split) {
            network.take_journal(entries);
            entries.iter().for_each(|entry| splitter.note(entry));
        }
        for delivery in deliveries {
            self.nodes.iter_mut().for_each(|nodes| nodes.record(delivery));
            self.flows.iter_mut().for_each(|flows| flows.record(delivery));
            self.series.iter_mut().for_each(|series| series.record(delivery));
            if let Some((splitter, total)) = &mut self.split {
                *total = total.zip(splitter.split(delivery), i64::saturating_add);
            }
        }
    }

    /// Counts all so far as warm-up.
    pub fn restart(&mut self, network: &mut Network) {
        network.restart_counters();
        self.nodes.iter_mut().for_each(|nodes| nodes.0.fill(Default::default()));
        self.flows.iter_mut().for_each(|flows| *flows = FlowTallies::default());
        self.split.iter_mut().for_each(|(_, total)| *total = LatencyParts::default());
    }

    /// The bottleneck and the measurements of a run whose measured packets are `total`.
    pub fn finish(
        self,
        ending: Ending<'_>,
        (total, senders): (Tally, f64),
        network: &mut Network,
    ) -> Result<(Bottleneck, Measurements)> {
        let Scenario { network: spec, workload, measures, .. } = self.scenario;
        let span =
            Span { cycles: ending.cycles - ending.warmup_cycles, has_latency: ending.has_latency };
        let (scenario, nodes) = (self.scenario, self.nodes.as_ref());
        let evidence = Evidence { scenario, ending, total, senders, network, nodes };
        let bottleneck = bottleneck::find(&evidence);

        // The look that finds a deadlock can come after the run's last cycle.
        let end = network.now().max(ending.cycles);
        let reading = network.read_counters();
        let nodes = nodes.filter(|_| measures.sources);
        let split = self.split.filter(|_| span.has_latency).map(|(_, parts)| LatencySplit {
            packets: total.packets,
            mean: parts.zip(parts, |cycles, _| cycles as f64 / total.packets as f64),
            total: parts,
        });
        let frames = measures.frames.clone().map(|cycles| {
            let seeks = measures.frames_seek_deadlock && ending.verdict == Verdict::Deadlocked;
            let step_cycles = (cycles.end - cycles.start).div_ceil(LOOKS_IN_FRAMES).max(1);
            let locked = if seeks { replay::locked_by(scenario, step_cycles, end)? } else { 0 };
            let delay = if seeks { (locked + step_cycles).saturating_sub(cycles.end) } else { 0 };
            let last = if seeks { locked + step_cycles } else { end };
            replay::frames(scenario, cycles.start + delay..(cycles.end + delay).min(last + 1))
        });
        let measurements = Measurements {
            links: measures.links.then(|| links(spec, &reading, span)),
            buffers: measures.buffers.then(|| buffers(&reading, end - ending.warmup_cycles)),
            latency_split: split,
            sources: nodes.map(|nodes| nodes.table(span)),
            fairness: nodes.and_then(|it| it.fairness(workload.pattern().map(|it| it.sources()))),
            flows: self.flows.map(|flows| flows.table(span)),
            series: self.series.map(|series| series.table(end, senders)),
            frames: frames.transpose()?,
            journey: measures.watch.map_or(Ok(None), |id| replay::watch(scenario, id, end))?,
        };
        Ok((bottleneck, measurements))
    }
}

fn links(spec: &NetworkSpec, reading: &Reading, span: Span) -> Links {
    let (topology, vcs) = (&spec.topology, spec.router.vcs as usize);
    let vcs_per_network = vcs / spec.physical_networks() as usize;
    let stalls = |stall: Stall| reading.stalls.iter().map(|it| it[stall as usize]).collect();
    let mut links = Links {
        no_vc: stalls(Stall::NoVc),
        no_credit: stalls(Stall::NoCredit),
        lost_switch: stalls(Stall::LostSwitch),
        link_busy: stalls(Stall::LinkBusy),
        ..Links::default()
    };
    for (link, flits) in (0 as LinkId..).zip(reading.flits.chunks(vcs)) {
        let origin = topology.origin(link).map(|port| port.router);
        let from = origin.unwrap_or_else(|| link - topology.injection_link(0));
        let (kind, to) = match (origin, topology.target(link)) {
            (_, Target::Unused) => (LinkKind::Unused, from),
            (_, Target::Node(node)) => (LinkKind::Ejection, node),
            (Some(_), Target::Router { router, .. }) => (LinkKind::Router, router),
            (None, Target::Router { router, .. }) => (LinkKind::Injection, router),
        };
        let busiest: Option<u64> = flits.chunks(vcs_per_network).map(|it| it.iter().sum()).max();
        let busy_cycles = busiest.unwrap_or(0) * u64::from(spec.link.period_cycles(topology, link));
        links.kind.push(kind);
        links.from.push(from);
        links.to.push(to);
        links.flits.push(flits.iter().sum());
        // The last flit on a narrow link may outlast the run.
        links.utilization.push(rounded(span.rate(busy_cycles).min(1.0)));
    }
    links
}

fn buffers(reading: &Reading, cycles: Cycle) -> Buffers {
    let mean = |flit_cycles: u64| rounded(flit_cycles as f64 / cycles.max(1) as f64);
    let (mean_flits, peak_flits) =
        reading.buffered.iter().map(|&(flit_cycles, peak)| (mean(flit_cycles), peak)).unzip();
    Buffers { mean_flits, peak_flits }
}

/// Keeps the documents of large networks small.
fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}
