//! Packets that leave their nodes flit by flit.

use super::queue::turn_priority;
use super::{Departure, Sources};
use crate::link::lane::LaneRef;
use crate::link::timing::LinkKind;
use crate::link::wires::Wires;
use crate::router::Arbitration;
use crate::router::arbiter::{Arbiters, Bid};
use crate::router::buffers::Buffers;
use crate::router::hops::{Hop, HopId};
use crate::table::{Picker, Records, push_if};
use crate::units::{Cycle, LinkId, VcMask};

/// A packet that has a VC of its injection link.
#[derive(Debug, Clone, Copy)]
#[repr(align(16))]
pub(in crate::network) struct Sending {
    pub to: LaneRef,
    /// Its first.
    pub hop: HopId,
    /// Flits until the router should hear of the packet or, once it has, until the tail is sent.
    flits_to_go: u32,
    /// The rest of the packet, until the router has heard of it.
    flits_after_announcing: u32,
    is_announced: bool,
    /// 1, or 0 while its link is busy or another queue has its turn.
    allowed_flits: u32,
}

impl Sending {
    /// Unless it `is_announced`, the router hears of it after its head or, if it `must_be_whole`, its tail.
    #[inline(always)]
    pub(super) fn new(
        (hop, &Hop { to, flits, .. }): (HopId, &Hop),
        is_announced: bool,
        must_be_whole: bool,
    ) -> Self {
        let flits_to_go = if is_announced || must_be_whole { flits } else { 1 };
        let flits_after_announcing = flits - flits_to_go;
        Self { to, hop, flits_to_go, flits_after_announcing, is_announced, allowed_flits: 1 }
    }

    /// The flits that have yet to be sent.
    pub fn flits_left(&self) -> u32 {
        self.flits_to_go + self.flits_after_announcing
    }
}

impl Sources {
    /// Sends one flit from each node that has a flit and a credit. Returns whether the sources may
    /// act in the next cycle without anything falling due.
    #[inline(always)]
    pub fn send(
        &mut self,
        now: Cycle,
        buffers: &mut Buffers,
        arbiters: &mut Arbiters,
        wires: &mut Wires,
    ) -> bool {
        let any_sent = !self.sending.is_empty() && self.send_flits(now, buffers, arbiters, wires);
        any_sent || !(self.media.is_empty() || self.starting.is_empty())
    }

    #[inline(always)]
    fn send_flits(
        &mut self,
        now: Cycle,
        buffers: &mut Buffers,
        arbiters: &mut Arbiters,
        wires: &mut Wires,
    ) -> bool {
        if self.shares_links {
            self.share_links(now, buffers, arbiters, wires);
        }
        let counts = &mut *buffers.counts;
        let any_sent = wires.inject(now, |sent| {
            let mut sent = Picker::new(sent, self.sending.len());
            let mut noteworthy = Picker::new(&mut self.noteworthy, self.sending.len());
            for (index, sending) in (0..).zip(&mut self.sending) {
                let (lane, credits) = (sending.to.lane, counts[sending.to.lane].credits);
                let flits = sending.allowed_flits.min(credits);
                let flits_to_go = sending.flits_to_go - flits;
                (counts[lane].credits, sending.flits_to_go) = (credits - flits, flits_to_go);
                sent.keep_if(flits & 1 == 1, lane);
                noteworthy.keep_if(flits_to_go == 0, index);
            }
        });
        // From the highest index down, so that removing one leaves the others in place.
        while let Some(index) = self.noteworthy.pop() {
            let sending = &mut self.sending[index as usize];
            let Sending { to, hop, .. } = *sending;
            if !std::mem::replace(&mut sending.is_announced, true) {
                sending.flits_to_go = std::mem::take(&mut sending.flits_after_announcing);
                self.announcing.push(hop);
            }
            if sending.flits_to_go == 0 {
                self.sending.swap_remove(index as usize);
                buffers.demand.complete(to.link);
                if self.layout.shares_vcs() {
                    buffers.ports.links[to.link].free.0 |= VcMask::only(buffers.vc_of(to)).0;
                }
                let endpoint = to.link - self.first_injection_link;
                self.departed.push(Departure { packet: buffers.hops.trail(hop).packet, endpoint });
                if !self.media.is_empty() {
                    let network = buffers.settings.classes.network_of(buffers.offer(hop).class);
                    let medium = &mut self.media[network as usize];
                    medium.release(now + wires.period_cycles(to.lane, LinkKind::Injection));
                }
            }
        }
        if !self.announcing.is_empty() {
            buffers.hear_of(&self.announcing);
            buffers.expect(&mut self.announcing, wires, now + 1, LinkKind::Injection);
        }
        any_sent
    }

    /// A node's queues take turns on its injection link, flit by flit, whenever that is idle. Age and holding
    /// count as they do at a switch.
    #[inline(never)]
    fn share_links(
        &mut self,
        now: Cycle,
        buffers: &Buffers,
        arbiters: &mut Arbiters,
        wires: &Wires,
    ) {
        let rivals = &mut self.noteworthy;
        for (index, sending) in (0..).zip(&mut self.sending) {
            let has_credit = buffers.counts[sending.to.lane].credits > 0;
            push_if(rivals, has_credit & wires.is_idle(now, sending.to.link), index);
            sending.allowed_flits = 0;
        }
        let all = Records::of(&self.sending);
        if buffers.settings.arbitration == Arbitration::OldestFirst {
            arbiters
                .keep_lowest(rivals, |&it| (all[it].to.link, buffers.offer(all[it].hop).created));
        }
        let turn = |it: &Sending| self.layout.turn(&buffers.endpoints, buffers.offer(it.hop));
        let wins = arbiters.decide(rivals.drain(..).map(|index| {
            let (sending, (first_queue, turn)) = (&all[index], turn(&all[index]));
            let last_turn = self.queues[first_queue].last_turn;
            let holds = buffers.settings.hold_switch
                && turn == u32::from(last_turn)
                && sending.flits_left() < buffers.hops[sending.hop].flits;
            let priority = if holds { u32::MAX } else { turn_priority(turn, last_turn) };
            Bid::new(sending.to.link, priority, index)
        }));
        for win in wins.map(|win| win) {
            let sending = &mut self.sending[win.bidder as usize];
            sending.allowed_flits = 1;
            let (first_queue, turn) = turn(sending);
            self.queues[first_queue].last_turn = turn as u16;
        }
    }

    /// The links on which a router has heard of a packet whose tail has not been sent.
    pub fn unfinished_links(&self) -> impl Iterator<Item = LinkId> {
        self.sending.iter().filter(|it| it.is_announced).map(|it| it.to.link)
    }
}
