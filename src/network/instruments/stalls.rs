//! Who is at the front of a queue and does not get further, and why.

use serde::{Deserialize, Serialize};

use crate::link::lane::{LaneId, LaneRef};
use crate::network::sources::Sending;
use crate::network::stages::Stages;
use crate::router::hops::{Hop, HopId};
use crate::table::pick;
use crate::units::{Cycle, LinkId, VcMask};

/// Why a packet at the front of its queue did not get further in a cycle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stall {
    /// It was not granted a VC.
    NoVc,
    /// There was no room at the far end.
    NoCredit,
    /// Another flit won its input or its output of the switch.
    LostSwitch,
    /// The link was still sending the flit before, or another node had the bus.
    LinkBusy,
}

/// A flit that wants a link, in the engine's own ids.
#[derive(Debug, Clone, Copy)]
pub(super) struct Waiter {
    pub hop: HopId,
    /// Which of the packet's flits it is. The head is 0.
    pub flit: u32,
    /// Its buffer, unless it is at its source.
    pub from: Option<LaneRef>,
    pub link: LinkId,
    /// The VC that it holds, or those that it asks for.
    pub vcs: VcMask,
    /// Whether it has left its source queue.
    pub has_started: bool,
}

impl Waiter {
    /// A connection's next flit.
    pub fn of(id: HopId, stages: &Stages) -> Self {
        let connection = &stages.buffers.hops[id];
        Self::holding(id, connection.flits_left(), Some(connection.from), connection.to, stages)
    }

    #[inline(always)]
    fn holding(
        hop: HopId,
        flits_left: u32,
        from: Option<LaneRef>,
        to: LaneRef,
        Stages { buffers, .. }: &Stages,
    ) -> Self {
        let (flit, vcs) = (buffers.hops[hop].flits - flits_left, buffers.vc_of(to));
        Self { hop, flit, from, link: to.link, vcs: VcMask::only(vcs), has_started: true }
    }
}

/// A source that has a VC, as it was before its turn to send.
#[derive(Debug, Clone, Copy)]
pub(super) struct SourceBefore {
    sending: Sending,
    credits: u32,
    is_link_idle: bool,
}

pub(super) fn sources_before(now: Cycle, stages: &Stages, sources: &mut Vec<SourceBefore>) {
    sources.clear();
    sources.extend(stages.sources.sending.iter().map(|&sending| SourceBefore {
        sending,
        credits: stages.buffers.counts[sending.to.lane].credits,
        is_link_idle: stages.wires.is_idle(now, sending.to.link),
    }));
}

impl SourceBefore {
    pub fn lane(&self) -> LaneId {
        self.sending.to.lane
    }

    #[inline(always)]
    pub fn waiter(&self, stages: &Stages) -> Waiter {
        let Sending { hop, to, .. } = self.sending;
        Waiter::holding(hop, self.sending.flits_left(), None, to, stages)
    }

    /// Why it has not sent a flit since, if it has not.
    #[inline(always)]
    pub fn stall(&self, stages: &Stages) -> Option<Stall> {
        let has_sent = stages.buffers.counts[self.lane()].credits < self.credits;
        (!has_sent).then(|| of_holder(self.credits > 0, self.is_link_idle))
    }
}

/// The first packets of source queues that have no VC. One whose VC another sender holds waits for the link.
pub(super) fn starting(stages: &Stages) -> impl Iterator<Item = (Waiter, Stall)> {
    let Stages { sources, buffers, .. } = stages;
    sources.starting.iter().map(|&hop| {
        let (link, vcs, credits) = sources.needs(buffers.offer(hop), buffers);
        let has_room = !buffers.with_credits(link, vcs, credits).is_empty();
        let waiter = Waiter { hop, flit: 0, from: None, link, vcs, has_started: false };
        (waiter, if has_room { Stall::LinkBusy } else { Stall::NoCredit })
    })
}

/// The heads that VC allocation has left waiting. An adaptive head counts for its first choice.
#[inline(always)]
pub(super) fn each_head(stages: &Stages, mut look: impl FnMut((Waiter, Stall))) {
    let buffers = &stages.buffers;
    stages.route_computation.each_waiting(
        buffers,
        #[inline(always)]
        |hop, suitors| {
            let Some(suitor) = suitors.next() else { return };
            let lacks_room = buffers.counts_room && {
                let free = suitor.free_vcs(buffers);
                !free.is_empty()
                    && buffers
                        .with_credits(suitor.link, free, suitor.credits_needed(buffers))
                        .is_empty()
            };
            let (from, link, vcs) = (Some(suitor.at), suitor.link, suitor.vcs);
            let waiter = Waiter { hop, flit: 0, from, link, vcs, has_started: true };
            look((waiter, if lacks_room { Stall::NoCredit } else { Stall::NoVc }));
        },
    );
}

/// Lists the connections that have a flit and have not moved one.
#[inline(always)]
pub(super) fn list_stalled(
    connections: &[HopId],
    stages: &Stages,
    has_moved: impl Fn(&Hop) -> bool,
    stalled: &mut Vec<HopId>,
) {
    let (hops, counts) = (&*stages.buffers.hops.records, &*stages.buffers.counts);
    stalled.clear();
    pick(stalled, connections, |&id| hops[id].has_flit(counts) & !has_moved(&hops[id]));
}

#[inline(always)]
pub(super) fn of_connection(now: Cycle, connection: &Hop, stages: &Stages) -> Stall {
    let Stages { buffers, wires, .. } = stages;
    let has_room = connection.has_credit(&buffers.counts) & !wires.is_stopped(connection.to.lane);
    of_holder(has_room, wires.is_free(now, connection.to.link))
}

/// Why a flit that holds a VC was not sent.
#[inline(always)]
fn of_holder(has_room: bool, is_link_free: bool) -> Stall {
    let with_room = if is_link_free { Stall::LostSwitch } else { Stall::LinkBusy };
    std::hint::select_unpredictable(has_room, with_room, Stall::NoCredit)
}
