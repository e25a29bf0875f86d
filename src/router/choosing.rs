//! Heads whose routing gives several choices. Each chooses again in every cycle until it is granted
//! a VC.

use std::hint::select_unpredictable;

use super::buffers::Buffers;
use super::clock::Tick;
use super::hops::{Hop, HopId, NO_HOP, Suitor};
use crate::random::Seed;
use crate::routing::book::Step;
use crate::routing::{Choice, Choices, Head, Selector, checked_output};
use crate::table::{Picker, Records, pick, retain};
use crate::units::LinkId;

/// One of a head's choices, with its class's VCs.
#[derive(Debug, Clone, Copy)]
struct Alternative {
    choice: Choice,
    link: LinkId,
    hop: HopId,
    /// A name for the head's lane that is the same however the network is cut into regions.
    place: u64,
}

pub(super) struct Choosers {
    selector: Selector,
    seed: Seed,
    /// Those of one head are together.
    alternatives: Vec<Alternative>,
    /// By head, its best open alternative, counted from 1, or 0.
    picks: Vec<u32>,
    choices: Choices,
    fresh: Vec<HopId>,
}

impl Alternative {
    /// Its head, as that asks for it.
    #[inline(always)]
    fn suitor(&self, buffers: &Buffers) -> Suitor {
        let Self { choice: Choice { vcs, atomic: is_atomic, .. }, link, hop, .. } = *self;
        Suitor { link, vcs, is_atomic, ..buffers.hops[hop].suitor() }
    }

    #[inline(always)]
    fn take(&self, hops: &mut Records<Hop>) -> HopId {
        let hop = &mut hops[self.hop];
        hop.aim(self.link, self.choice.vcs);
        (hop.state, hop.is_atomic) = (self.choice.state, self.choice.atomic);
        self.hop
    }
}

impl Choosers {
    pub fn new(selector: Selector, seed: Seed) -> Self {
        let (alternatives, picks, choices, fresh) = Default::default();
        Self { selector, seed, alternatives, picks, choices, fresh }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.alternatives.is_empty()
    }

    /// Routes those of some new `suitors` that choose, once however long they wait. One that is left with
    /// a single choice stays among the suitors.
    #[inline(always)]
    pub fn take_in(&mut self, tick: Tick, suitors: &mut Vec<HopId>, buffers: &mut Buffers) {
        let (fresh, hops) = (&mut self.fresh, &*buffers.hops.records);
        pick(fresh, suitors, |&id| chooses(&hops[id]));
        if let Selector::Threshold { flits } = self.selector
            && buffers.routes.book().is_some_and(|book| !book.has_special_choices)
        {
            let fresh = &fresh[..];
            buffers.unrolled(
                #[inline(always)]
                move |buffers| decide_by_book(Selector::Threshold { flits }, fresh, buffers),
            );
        } else if !fresh.is_empty() {
            self.route_fresh(tick, suitors, buffers);
        }
        self.fresh.clear();
    }

    #[inline(never)]
    fn route_fresh(&mut self, tick: Tick, suitors: &mut Vec<HopId>, buffers: &mut Buffers) {
        let Self { selector, seed, alternatives, choices, fresh, .. } = self;
        let before = alternatives.len();
        let mut any_atomic = false;
        for &hop in &*fresh {
            let Hop { from, destination, state, seat, class, .. } = buffers.hops[hop];
            let Buffers { ports, routes, settings, .. } = &*buffers;
            let input = &ports.links[from.link];
            let (router, arrival) = (ports.in_topology(input.target), input.arrival);
            let choices = routes.choices(Head { router, arrival, destination, state }, choices);
            let outputs = ports.outputs(input.target);
            let place = || u64::from(router) << 32 | u64::from(seat.lane(settings.vcs));
            let backlog = |it: &Choice| buffers.backlog_flits(checked_output(&outputs, it.port));
            let winner = selector.decide(choices, backlog, || seed.child(tick).child(place()));
            let alternative = |choice: &Choice, place| Alternative {
                choice: Choice { vcs: settings.classes.place(class, choice.vcs), ..*choice },
                link: checked_output(&outputs, choice.port),
                hop,
                place,
            };
            let only = match (winner, choices) {
                (Some(winner), _) if !choices.iter().any(|it| it.escape) => winner,
                (_, [only]) => only,
                _ => {
                    let mut alternatives = Picker::new(&mut *alternatives, choices.len());
                    for choice in Selector::kept(choices, winner) {
                        any_atomic |= choice.atomic;
                        alternatives.push(alternative(choice, place()));
                    }
                    drop(alternatives);
                    continue;
                }
            };
            let only = alternative(only, 0);
            any_atomic |= only.choice.atomic;
            only.take(&mut buffers.hops.records);
        }
        buffers.counts_room |= any_atomic;
        if alternatives.len() > before {
            retain(suitors, |id| !chooses(&buffers.hops[id]));
        }
    }

    /// Makes each head a suitor of its best open choice, and returns how many have one. It is one loop
    /// without a branch, since no processor can tell how many choices a head has.
    #[inline(always)]
    pub fn choose(&mut self, tick: Tick, suitors: &mut Vec<HopId>, buffers: &mut Buffers) -> usize {
        buffers.unrolled(
            #[inline(always)]
            |buffers| self.choose_unrolled(tick, suitors, buffers),
        )
    }

    #[inline(always)]
    fn choose_unrolled(
        &mut self,
        tick: Tick,
        suitors: &mut Vec<HopId>,
        buffers: &mut Buffers,
    ) -> usize {
        let Self { selector, alternatives, picks, .. } = self;
        picks.resize(alternatives.len() + 1, 0);
        let (chance, best) = (self.seed.child(tick), Records::of_mut(picks));
        let (mut head, mut heads, mut opened, mut pick, mut least) = (NO_HOP, 0, 0, 0, 0);
        for (number, it) in (1..).zip(&*alternatives) {
            let is_first = std::mem::replace(&mut head, it.hop) != it.hop;
            heads += u32::from(is_first);
            opened = select_unpredictable(is_first, 0, opened);
            pick = select_unpredictable(is_first, 0, pick);
            least = select_unpredictable(is_first, u64::MAX, least);
            let open = it.suitor(buffers).open_vcs(buffers);
            let (is_open, backlog_flits) = (!open.is_empty(), buffers.backlog_flits(it.link));
            let turn = || it.suitor(buffers).turn(open, buffers);
            let chance = || chance.child(it.place).child(opened);
            let cost = selector.cost(&it.choice, backlog_flits, turn, chance);
            let cost = select_unpredictable(is_open, cost, u64::MAX);
            pick = select_unpredictable(cost < least, number, pick);
            (best[heads], least, opened) = (pick, least.min(cost), opened + u64::from(is_open));
        }
        picks.truncate(heads as usize + 1);
        picks[0] = 0;
        retain(picks, |pick| pick > 0);
        let hops = &mut *buffers.hops.records;
        suitors.extend(picks.iter().map(|&pick| alternatives[pick as usize - 1].take(hops)));
        picks.len()
    }

    /// Forgets the heads that have been granted a VC.
    #[inline(never)]
    pub fn drop_granted(&mut self, hops: &Records<Hop>) {
        retain(&mut self.alternatives, |it| hops[it.hop].lacks_vc());
    }

    /// Every head, with a suitor for each of its choices.
    #[inline(always)]
    pub fn waiting<'a>(
        &'a self,
        buffers: &'a Buffers,
    ) -> impl Iterator<Item = (HopId, impl Iterator<Item = Suitor>)> {
        let heads = self.alternatives.chunk_by(|a, b| a.hop == b.hop);
        heads.map(move |own| (own[0].hop, own.iter().map(move |it| it.suitor(buffers))))
    }
}

#[inline(always)]
fn chooses(hop: &Hop) -> bool {
    hop.to.link == Step::CHOOSES
}

/// Routes `heads` whose `selector` decides once for all without chance, among plain choices from a book.
#[inline(always)]
fn decide_by_book(selector: Selector, heads: &[HopId], buffers: &mut Buffers) {
    for &id in heads {
        let Some(book) = buffers.routes.book() else { return };
        let (Hop { from, state, class, .. }, ports) = (buffers.hops[id], &buffers.ports);
        let (choices, first) = (book.choices(state), ports.first_output(from.link));
        let link = |choice: &Choice| first + LinkId::from(choice.port);
        let backlog = |choice: &Choice| buffers.backlog_flits(link(choice));
        let winner = selector.decide(choices, backlog, || unreachable!()).unwrap_or(&choices[0]);
        let (link, vcs) = (link(winner), buffers.settings.classes.place(class, winner.vcs));
        buffers.hops[id].state = winner.state;
        buffers.hops[id].aim(link, vcs);
    }
}
