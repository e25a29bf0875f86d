//! Heads whose routing gives several choices. Each chooses again in every cycle until it is granted
//! a VC.

use std::sync::Arc;

use super::buffers::Buffers;
use super::clock::Tick;
use super::packets::{Handle, Packet, Suitor};
use super::ports::output;
use crate::random::Seed;
use crate::routing::selector::Candidate;
use crate::routing::{Choice, Choices, Head, Routing, Selector};
use crate::units::LinkId;

#[derive(Debug, Clone, Copy)]
struct Chooser {
    packet: Handle,
    /// How many of the options are its own. They follow those of the chooser before it.
    option_count: usize,
}

/// A choice whose VCs are its class's, with the link of its port.
#[derive(Debug, Clone, Copy)]
struct Alternative {
    choice: Choice,
    link: LinkId,
}

pub(super) struct Choosers {
    routing: Arc<dyn Routing>,
    selector: Selector,
    seed: Seed,
    choosers: Vec<Chooser>,
    options: Vec<Alternative>,
    choices: Choices,
}

impl Alternative {
    /// A head, as it asks for this.
    #[inline(always)]
    fn suitor(&self, head: &Suitor) -> Suitor {
        Suitor { link: self.link, vcs: self.choice.vcs, is_atomic: self.choice.atomic, ..*head }
    }

    #[inline(always)]
    fn take(&self, packet: &mut Packet) {
        (packet.suitor, packet.state) = (self.suitor(&packet.suitor), self.choice.state);
    }
}

impl Choosers {
    pub fn new(routing: Arc<dyn Routing>, selector: Selector, seed: Seed) -> Self {
        let (choosers, options) = Default::default();
        Self { routing, selector, seed, choosers, options, choices: Choices::new() }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.choosers.is_empty()
    }

    /// Routes heads, once however long they wait. One that is left with a single choice joins the
    /// `suitors` for good.
    #[inline(never)]
    pub fn add(
        &mut self,
        tick: Tick,
        heads: &[Handle],
        suitors: &mut Vec<Handle>,
        buffers: &mut Buffers,
    ) {
        let Self { routing, selector, seed, choosers, options, choices } = self;
        let (routing, mut any_atomic) = (&**routing, false);
        for &packet in heads {
            let (Packet { suitor, destination, state, .. }, ports) =
                (&buffers.packets[packet], &buffers.ports);
            let input = &ports.links[suitor.at.link];
            let (router, arrival) = (ports.first_router + input.target, input.arrival);
            choices.clear();
            routing
                .route(Head { router, arrival, destination: *destination, state: *state }, choices);
            let (outputs, first) = (ports.outputs(input.target), options.len());
            let backlog = |it: &Choice| buffers.backlog_flits(output(&outputs, it.port));
            for choice in selector.commit(choices, backlog, || chance(*seed, tick, suitor, buffers))
            {
                let vcs = buffers.settings.classes.place(suitor.class, choice.vcs);
                options.push(Alternative {
                    choice: Choice { vcs, ..*choice },
                    link: output(&outputs, choice.port),
                });
                any_atomic |= choice.atomic;
            }
            if let [only] = &options[first..] {
                only.take(&mut buffers.packets[packet]);
                options.pop();
                suitors.push(packet);
            } else {
                choosers.push(Chooser { packet, option_count: options.len() - first });
            }
        }
        buffers.counts_room |= any_atomic;
    }

    /// Makes each head a suitor of one of its open choices.
    #[inline(never)]
    pub fn choose(&self, tick: Tick, suitors: &mut Vec<Handle>, buffers: &mut Buffers) {
        for (packet, options) in self.each() {
            let (head, mut any_open) = (&buffers.packets[packet].suitor, false);
            let open = options.iter().enumerate().filter(|&(index, way)| {
                // A last resort need not be looked at.
                let is_needless = any_open && way.choice.escape && index + 1 == options.len();
                let is_open = !is_needless && way.suitor(head).has_open_vc(buffers);
                any_open |= is_open && !way.choice.escape;
                is_open
            });
            let candidates = open.map(|(_, way)| {
                (
                    way,
                    Candidate {
                        choice: &way.choice,
                        backlog_flits: buffers.backlog_flits(way.link),
                    },
                )
            });
            if let Some(best) =
                self.selector.select(candidates, || chance(self.seed, tick, head, buffers))
            {
                best.take(&mut buffers.packets[packet]);
                suitors.push(packet);
            }
        }
    }

    #[inline(always)]
    fn each(&self) -> impl Iterator<Item = (Handle, &[Alternative])> {
        let mut rest = &self.options[..];
        let own =
            move |it: &Chooser| (it.packet, rest.split_off(..it.option_count).unwrap_or_default());
        self.choosers.iter().map(own)
    }

    /// Forgets the heads that have been granted a VC.
    #[inline(never)]
    pub fn drop_granted(&mut self, buffers: &Buffers) {
        let (mut read, mut kept) = (0, 0);
        self.choosers.retain(|chooser| {
            let own = read..read + chooser.option_count;
            read = own.end;
            let stays = !buffers.packets[chooser.packet].suitor.is_granted();
            if stays {
                self.options.copy_within(own, kept);
                kept += chooser.option_count;
            }
            stays
        });
        self.options.truncate(kept);
    }

    /// Every head, with a suitor for each of its choices.
    #[inline(always)]
    pub fn waiting<'a>(
        &'a self,
        buffers: &'a Buffers,
    ) -> impl Iterator<Item = (Handle, impl Iterator<Item = Suitor>)> {
        self.each().map(move |(packet, options)| {
            (packet, options.iter().map(move |way| way.suitor(&buffers.packets[packet].suitor)))
        })
    }
}

/// A head's own in one tick, which is the same however the network is cut into regions.
#[inline]
fn chance(seed: Seed, tick: Tick, &Suitor { at, seat, .. }: &Suitor, buffers: &Buffers) -> Seed {
    let router = buffers.ports.first_router + buffers.ports.links[at.link].target;
    seed.child(tick).child(u64::from(router) << 32 | u64::from(seat.lane(buffers.settings.vcs)))
}
