//! How near each kind of resource came to its limit, and where.

use super::Evidence;
use crate::link::timing::{LinkKind, Timing};
use crate::network::{Arrivals, NetworkSpec};
use crate::router::{Buffering, Switching};
use crate::units::LinkId;

/// A resource that is in use for this share of the time is as good as full.
pub(super) const FULL: f64 = 0.9;

/// The use of one kind of resource, of which each link has one.
#[derive(Debug, Clone, Default)]
pub(super) struct Pressure {
    /// The highest share of the time for which one was in use.
    pub share: f64,
    /// The link of that one: the lowest, of several.
    pub link: LinkId,
    /// The links of those that are full, in order.
    pub full: Vec<LinkId>,
}

impl Pressure {
    #[inline]
    fn add(&mut self, link: LinkId, share: f64) {
        // What is counted at the ends of the run can make it a little more than all.
        let share = share.min(1.0);
        if share > self.share || share == self.share && link < self.link {
            (self.share, self.link) = (share, link);
        }
        if share >= FULL {
            self.full.push(link);
        }
    }

    pub fn is_full(&self) -> bool {
        self.share >= FULL
    }

    /// Those that are full, or else the nearest to it.
    pub fn links(&self) -> impl Iterator<Item = LinkId> {
        self.full.iter().copied().chain((!self.is_full()).then_some(self.link))
    }
}

#[derive(Debug, Default)]
pub(super) struct Pressures {
    pub links: Pressure,
    /// The credits of a link's busiest VC, where they are too few to keep the link busy.
    pub credits: Pressure,
    /// The time of that VC, with the cycles that it loses between packets.
    pub vcs: Pressure,
    /// The places of a finite receive queue, by its ejection link.
    pub places: Pressure,
    /// The nodes' overhead, by their injection and their ejection links.
    pub sending: Pressure,
    pub receiving: Pressure,
    /// The share of the time for which a bus carried flits.
    pub bus: f64,
    /// What links with a timing of their own added to the mean flit's way.
    pub odd_link_cycles: f64,
    /// By node, the flits per cycle that it sent. Empty unless asked for.
    pub injected: Vec<f64>,
}

/// The cycles from a flit's taking a credit of a link until that credit can be taken again, at least.
pub(super) fn credit_loop_cycles(spec: &NetworkSpec, link: LinkId, timing: Timing) -> f64 {
    let (allocation, crossbar) = (spec.router.switch_alloc_cycles, spec.router.crossbar_cycles);
    let in_routers = match LinkKind::of(&spec.topology, link) {
        LinkKind::Inner => {
            stage_cycles(spec, allocation + crossbar) + stage_cycles(spec, allocation)
        }
        LinkKind::Injection => 1.0 + stage_cycles(spec, allocation),
        LinkKind::Ejection => stage_cycles(spec, allocation + crossbar),
    };
    in_routers + f64::from(timing.flit_cycles + timing.credit_cycles)
}

/// The cycles for which a VC carries nothing between two packets of some length, at least.
pub(super) fn turnaround_cycles(
    spec: &NetworkSpec,
    link: LinkId,
    timing: Timing,
    flits: f64,
) -> f64 {
    let (router, ejects) = (&spec.router, LinkKind::of(&spec.topology, link) == LinkKind::Ejection);
    let in_cycles = |ticks: u32| (f64::from(ticks) / speedup(spec)).floor();
    let granting = in_cycles(if router.speculative { 0 } else { router.vc_alloc_cycles });
    let routing = in_cycles(router.route_cycles);
    if router.credits_needed(flits as u32, false) < router.buffer_flits {
        return granting
            + if router.buffering == Buffering::Fifo && !ejects { routing } else { 0.0 };
    }
    // It is granted only when empty, so the last packet must first have gone through the next router.
    let storing = if router.switching == Switching::StoreAndForward { flits - 1.0 } else { 0.0 };
    let in_next_router = if ejects { 0.0 } else { storing + routing + granting };
    credit_loop_cycles(spec, link, timing) - 1.0 + in_next_router
}

/// The cycles for which a packet of some length holds a place in a node's receive queue, at least.
pub(super) fn place_cycles(spec: &NetworkSpec, timing: Timing, flits: f64) -> f64 {
    let router = &spec.router;
    let granting = if router.speculative { 0 } else { router.vc_alloc_cycles };
    stage_cycles(spec, granting + router.switch_alloc_cycles + router.crossbar_cycles)
        + f64::from(timing.flit_cycles + spec.endpoint.receive_cycles)
        + (flits - 1.0) * f64::from(timing.period_cycles)
}

fn speedup(spec: &NetworkSpec) -> f64 {
    f64::from(spec.router.clock.ticks_per_thousand) / 1000.0
}

fn stage_cycles(spec: &NetworkSpec, ticks: u32) -> f64 {
    (f64::from(ticks) / speedup(spec)).ceil()
}

/// The cycles for which one flit ties up each resource of a link.
#[derive(Debug, Clone, Copy)]
struct Costs {
    link: f64,
    credits: f64,
    vc: f64,
    places: f64,
}

impl Costs {
    fn of(link: LinkId, evidence: &Evidence<'_>) -> Self {
        let spec = &evidence.scenario.network;
        let timing = Timing::of(&spec.topology, &spec.link, link);
        let period = f64::from(timing.period_cycles);
        let credits = credit_loop_cycles(spec, link, timing) / f64::from(spec.router.buffer_flits);
        let flits = evidence.mean_flits();
        let vc = 1.0 + turnaround_cycles(spec, link, timing, flits) / flits;
        let ejects = LinkKind::of(&spec.topology, link) == LinkKind::Ejection;
        let places = spec.endpoint.queue_packets.filter(|_| ejects).map_or(0.0, |packets| {
            place_cycles(spec, timing, flits)
                / flits
                / f64::from(packets * spec.router.classes.count)
        });
        let if_scarcer = |cost: f64| if cost > period { cost } else { 0.0 };
        Self {
            link: period,
            credits: if_scarcer(credits),
            vc: if_scarcer(vc),
            places: if_scarcer(places),
        }
    }
}

impl Pressures {
    pub fn of(evidence: &Evidence<'_>, by_source: bool) -> Self {
        let Evidence { scenario, ending, network, .. } = *evidence;
        let topology = &scenario.network.topology;
        let per_cycle = ((ending.cycles - network.arrivals_since()).max(1) as f64).recip();
        let sources = if by_source { topology.nodes() as usize } else { 0 };
        let mut all = Self { injected: vec![0.0; sources], ..Self::default() };
        let mut usual: [Option<Costs>; 3] = [None; 3];
        let (mut bus_cycles, mut injected_flits, mut odd_flit_cycles) = (0, 0, 0);
        for Arrivals { link, flits, busiest_vc_flits } in network.arrivals() {
            let kind = LinkKind::of(topology, link);
            let costs = match topology.timings().contains_key(&link) {
                true => {
                    let settings = &scenario.network.link;
                    let own = Timing::of(topology, settings, link).flit_cycles;
                    let usual = Timing::new(settings, kind, Default::default()).flit_cycles;
                    odd_flit_cycles += i128::from(flits) * (i128::from(own) - i128::from(usual));
                    Costs::of(link, evidence)
                }
                false => *usual[kind as usize].get_or_insert_with(|| Costs::of(link, evidence)),
            };
            let (rate, vc_rate) =
                (flits as f64 * per_cycle, f64::from(busiest_vc_flits) * per_cycle);
            all.links.add(link, rate * costs.link);
            all.credits.add(link, vc_rate * costs.credits);
            all.vcs.add(link, vc_rate * costs.vc);
            all.places.add(link, rate * costs.places);
            if kind == LinkKind::Injection {
                injected_flits += flits;
                bus_cycles += flits * costs.link as u64;
                let node = (link - topology.injection_link(0)) as usize;
                all.injected.get_mut(node).into_iter().for_each(|total| *total += rate);
            }
        }
        let networks = f64::from(scenario.network.physical_networks());
        all.bus = (bus_cycles as f64 * per_cycle / networks).min(1.0);
        all.odd_link_cycles = odd_flit_cycles as f64 / injected_flits.max(1) as f64;
        all.add_overheads(evidence);
        let Self { links, credits, vcs, places, receiving, .. } = &mut all;
        for pressure in [links, credits, vcs, places, receiving] {
            pressure.full.sort_unstable();
            pressure.full.dedup();
        }
        all
    }

    fn add_overheads(&mut self, evidence: &Evidence<'_>) {
        let NetworkSpec { topology, endpoint, .. } = &evidence.scenario.network;
        // Each physical network has an interface of its own.
        let cycles =
            evidence.measured_cycles() * f64::from(evidence.scenario.network.physical_networks());
        let share = |packets: u64, each: u32| packets as f64 * f64::from(each) / cycles;
        for (node, tally) in (0..).zip(evidence.nodes.iter().flat_map(|nodes| &nodes.0)) {
            let exit = topology.exit(node);
            let (sent, received) = (tally.sent.packets, tally.received_packets);
            self.sending.add(topology.injection_link(node), share(sent, endpoint.send_cycles));
            let ejection = topology.output(exit.router, exit.port);
            self.receiving.add(ejection, share(received, endpoint.receive_cycles));
        }
    }
}
