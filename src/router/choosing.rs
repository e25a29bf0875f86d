//! Heads whose routing gives several choices. Each chooses again in every cycle until it is granted
//! a VC.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::buffers::Buffers;
use super::clock::Tick;
use super::packets::{Handle, NO_PACKET, Packet, Suitor};
use super::ports::output;
use crate::random::Seed;
use crate::routing::{Choice, Choices, Head, Routing, Selector};
use crate::table::{Records, retain};
use crate::units::{LinkId, VcMask};

/// One of a head's choices, with its class's VCs.
#[derive(Debug, Clone, Copy)]
struct Alternative {
    choice: Choice,
    link: LinkId,
    packet: Handle,
    /// A name for the head's lane that is the same however the network is cut into regions.
    place: u64,
}

pub(super) struct Choosers {
    routing: Arc<dyn Routing>,
    selector: Selector,
    seed: Seed,
    /// Those of one head are together.
    alternatives: Vec<Alternative>,
    /// By head, its best open alternative, counted from 1, or 0.
    picks: Vec<u32>,
    choices: Choices,
}

impl Alternative {
    /// Its head, as that asks for it.
    #[inline(always)]
    fn suitor(&self, buffers: &Buffers) -> Suitor {
        let Self { choice: Choice { vcs, atomic: is_atomic, .. }, link, packet, .. } = *self;
        Suitor { link, vcs, is_atomic, ..buffers.packets[packet].suitor }
    }

    #[inline(always)]
    fn take(&self, buffers: &mut Buffers) -> Handle {
        buffers.packets[self.packet].suitor = self.suitor(buffers);
        buffers.packets[self.packet].state = self.choice.state;
        self.packet
    }
}

impl Choosers {
    pub fn new(routing: Arc<dyn Routing>, selector: Selector, seed: Seed) -> Self {
        let (alternatives, picks, choices) = Default::default();
        Self { routing, selector, seed, alternatives, picks, choices }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.alternatives.is_empty()
    }

    /// Routes heads, once however long they wait. One that is left with a single choice, or with none,
    /// joins the `suitors` for good.
    #[inline(never)]
    pub fn add(
        &mut self,
        tick: Tick,
        heads: &[Handle],
        suitors: &mut Vec<Handle>,
        buffers: &mut Buffers,
    ) {
        let Self { routing, selector, seed, alternatives, choices, .. } = self;
        let (routing, mut any_atomic) = (&**routing, false);
        for &packet in heads {
            let (Packet { suitor, destination, state, .. }, ports) =
                (&buffers.packets[packet], &buffers.ports);
            let input = &ports.links[suitor.at.link];
            let (router, arrival) = (ports.first_router + input.target, input.arrival);
            choices.clear();
            routing
                .route(Head { router, arrival, destination: *destination, state: *state }, choices);
            if choices.is_empty() {
                choices.push(Choice::new(0, VcMask::EMPTY, 0));
            }
            let (outputs, first) = (ports.outputs(input.target), alternatives.len());
            let place = u64::from(router) << 32 | u64::from(suitor.seat.lane(buffers.settings.vcs));
            let backlog = |it: &Choice| buffers.backlog_flits(output(&outputs, it.port));
            for choice in selector.commit(choices, backlog, || seed.child(tick).child(place)) {
                let vcs = buffers.settings.classes.place(suitor.class, choice.vcs);
                let link = output(&outputs, choice.port);
                alternatives.push(Alternative {
                    choice: Choice { vcs, ..*choice },
                    link,
                    packet,
                    place,
                });
                any_atomic |= choice.atomic;
            }
            if let [only] = &alternatives[first..] {
                suitors.push(only.take(buffers));
                alternatives.pop();
            }
        }
        buffers.counts_room |= any_atomic;
    }

    /// Makes each head a suitor of its best open choice. It is one loop without a branch, since no
    /// processor can tell how many choices a head has.
    #[inline(never)]
    pub fn choose(&mut self, tick: Tick, suitors: &mut Vec<Handle>, buffers: &mut Buffers) {
        let Self { selector, alternatives, picks, .. } = self;
        picks.resize(alternatives.len() + 1, 0);
        let (chance, best) = (self.seed.child(tick), Records::of_mut(picks));
        let (mut head, mut heads, mut opened, mut pick, mut least) = (NO_PACKET, 0, 0, 0, 0);
        for (number, it) in (1..).zip(&*alternatives) {
            let is_first = std::mem::replace(&mut head, it.packet) != it.packet;
            heads += u32::from(is_first);
            opened = select_unpredictable(is_first, 0, opened);
            pick = select_unpredictable(is_first, 0, pick);
            least = select_unpredictable(is_first, u64::MAX, least);
            let (is_open, backlog_flits) = it.suitor(buffers).prospects(buffers);
            let cost =
                selector.cost(&it.choice, backlog_flits, || chance.child(it.place).child(opened));
            let cost = select_unpredictable(is_open, cost, u64::MAX);
            pick = select_unpredictable(cost < least, number, pick);
            (best[heads], least, opened) = (pick, least.min(cost), opened + u64::from(is_open));
        }
        picks.truncate(heads as usize + 1);
        picks[0] = 0;
        retain(picks, |pick| pick > 0);
        suitors.extend(picks.iter().map(|&pick| alternatives[pick as usize - 1].take(buffers)));
    }

    /// Forgets the heads that have been granted a VC.
    #[inline(never)]
    pub fn drop_granted(&mut self, buffers: &Buffers) {
        let packets = &*buffers.packets.records;
        retain(&mut self.alternatives, |it| !packets[it.packet].suitor.is_granted());
    }

    /// Every head, with a suitor for each of its choices.
    #[inline(always)]
    pub fn waiting<'a>(
        &'a self,
        buffers: &'a Buffers,
    ) -> impl Iterator<Item = (Handle, impl Iterator<Item = Suitor>)> {
        let heads = self.alternatives.chunk_by(|a, b| a.packet == b.packet);
        heads.map(move |own| (own[0].packet, own.iter().map(move |it| it.suitor(buffers))))
    }
}
