//! A record of what happens to each packet, in the topology's ids.

use super::counters::Counters;
use super::stalls::Waiter;
use super::{Detail, Span, Stall};
use crate::link::lane::LaneId;
use crate::link::timing::LinkKind;
use crate::network::Offer;
use crate::network::stages::Stages;
use crate::router::buffers::Buffers;
use crate::router::clock::Tick;
use crate::units::{Channel, Cycle, LinkId, VcMask};

/// The most packets that are listed behind the first of a source queue.
const MOST_QUEUED: usize = 7;

/// Something that happened to one flit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub cycle: Cycle,
    pub event: Event,
    pub offer: Offer,
    /// When the packet left its source queue, if it has. No other of that queue did then.
    pub injected: Option<Cycle>,
    /// The packet's length on the wire, as far as that is known.
    pub flits: u32,
    /// The head is 0.
    pub flit: u32,
    /// The flit's buffer, unless it is at its source.
    pub from: Option<Channel>,
    /// The link that it wants or takes.
    pub link: LinkId,
    /// The VC that it holds there, or those that it asks for.
    pub vcs: VcMask,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Event {
    /// It is behind other packets in its source queue.
    Queued,
    /// It won a VC at this router of its path, counted from 1.
    Granted {
        router: u32,
    },
    Stalled {
        stall: Stall,
        cycles: Cycle,
    },
    /// It left its queue, is on its link from one cycle, and at the far end in another.
    Sent {
        on_link: Cycle,
        arrival: Cycle,
    },
}

#[derive(Debug)]
pub(super) struct Journal {
    detail: Detail,
    pub entries: Vec<Entry>,
    /// The entries whose flits are about to go onto the wires, each with its lane.
    untimed: Vec<(usize, LaneId, LinkKind)>,
}

impl Journal {
    pub fn new(detail: Detail) -> Self {
        Self { detail, entries: Vec::new(), untimed: Vec::new() }
    }

    #[inline(always)]
    pub fn has_flits(&self) -> bool {
        self.detail >= Detail::Flits
    }

    #[inline(never)]
    fn write(&mut self, cycle: Cycle, event: Event, waiter: Waiter, stages: &Stages) {
        let Buffers { hops, packets, .. } = &stages.buffers;
        let packet = &packets[hops.trail(waiter.hop).packet];
        self.entries.push(Entry {
            cycle,
            event,
            offer: packet.offer,
            injected: waiter.has_started.then_some(packet.injected),
            flits: hops[waiter.hop].flits,
            flit: waiter.flit,
            from: waiter.from.map(|from| stages.input_channel(from)),
            link: stages.output_channel(stages.buffers.lane_of(waiter.link, 0)).link,
            vcs: waiter.vcs,
        });
    }

    #[inline(always)]
    pub fn queues(&mut self, now: Cycle, stages: &Stages) {
        if self.detail < Detail::Queues {
            return;
        }
        let Stages { sources, buffers, .. } = stages;
        let sending = sources.sending.iter().map(|sending| sending.hop);
        for first in sending.chain(sources.starting.iter().copied()) {
            let (link, vcs, _) = sources.needs(buffers.offer(first), buffers);
            for hop in sources.queued(first, buffers).take(MOST_QUEUED) {
                let waiter = Waiter { hop, flit: 0, from: None, link, vcs, has_started: false };
                self.write(now, Event::Queued, waiter, stages);
            }
        }
    }

    #[inline(always)]
    pub fn injection(&mut self, now: Cycle, waiter: Waiter, stages: &Stages) {
        if self.has_flits() {
            let lane = stages.buffers.lane_of(waiter.link, waiter.vcs.first()).lane;
            let arrival = stages.wires.arrival(now + 1, lane, LinkKind::Injection);
            self.write(now, Event::Sent { on_link: now + 1, arrival }, waiter, stages);
        }
    }

    #[inline(always)]
    pub fn grants(&mut self, now: Cycle, stages: &Stages) {
        if self.detail < Detail::Grants {
            return;
        }
        for &id in &stages.granted {
            let router = stages.buffers.hops.trail(id).routers;
            self.write(now, Event::Granted { router }, Waiter::of(id, stages), stages);
        }
    }

    pub fn stall(&mut self, (waiter, stall): (Waiter, Stall), span: Span, stages: &Stages) {
        self.write(span.from, Event::Stalled { stall, cycles: span.cycles }, waiter, stages);
    }

    /// The flits that have just won the switches of one group.
    pub fn crossings(
        &mut self,
        (now, tick): (Cycle, Tick),
        group: u32,
        counters: &Counters,
        stages: &Stages,
    ) {
        if !self.has_flits() {
            return;
        }
        let router = &stages.buffers.settings;
        let on_link =
            router.clock.cycle_after(tick, router.switch_alloc_cycles + router.crossbar_cycles);
        let connections =
            stages.switch.groups[group].iter().map(|&id| (id, &stages.buffers.hops[id]));
        for (id, winner) in connections.filter(|(_, it)| counters.has_moved(it, tick)) {
            let ejects = stages.buffers.ports.links[winner.to.link].ejects();
            let kind = if ejects { LinkKind::Ejection } else { LinkKind::Inner };
            self.untimed.push((self.entries.len(), winner.to.lane, kind));
            let next = Waiter::of(id, stages);
            let sent = Waiter { flit: next.flit - 1, ..next };
            self.write(now, Event::Sent { on_link, arrival: on_link }, sent, stages);
        }
    }

    /// Only the wires know when a flit arrives that has had to queue for its link.
    pub fn time_arrivals(&mut self, stages: &Stages) {
        for (index, lane, kind) in self.untimed.drain(..) {
            if let Event::Sent { on_link, arrival } = &mut self.entries[index].event {
                *arrival = stages.wires.arrival(*on_link, lane, kind);
            }
        }
    }
}
