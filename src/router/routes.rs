//! Where heads get their routes: from a [`Book`], or from the routing function itself.

use std::sync::Arc;

use super::arbiter::Seat;
use super::hops::{Hop, HopId};
use super::ports::{Link, Ports};
use crate::random::Seed;
use crate::routing::book::{Book, FirstSteps, Step};
use crate::routing::{Choice, Choices, Head, RouteState, Routing, checked_output};
use crate::table::Records;
use crate::topology::Topology;
use crate::topology::region::Region;
use crate::units::{NodeId, VcMask};

pub(crate) struct Routes {
    routing: Arc<dyn Routing>,
    /// Whether it can give a head several choices.
    pub is_adaptive: bool,
    /// A packet's state is then a step of the book, which no other region would understand.
    book: Option<Box<Book>>,
}

/// Where packets get their first states.
#[derive(Clone, Copy)]
pub(crate) enum Starts<'a> {
    Book(FirstSteps<'a>),
    Routing(&'a dyn Routing),
}

impl Starts<'_> {
    /// A packet's first state on one physical `network`, and its header's flits.
    #[inline(always)]
    pub fn draw(
        self,
        network: u32,
        (source, destination): (NodeId, NodeId),
        chance: impl FnOnce() -> (Seed, u64),
    ) -> (RouteState, u32) {
        match self {
            Self::Book(steps) => (steps.draw(network, (source, destination), chance), 0),
            Self::Routing(routing) => routing.draw_start(source, destination, chance()),
        }
    }
}

impl Routes {
    pub fn new(topology: &Topology, region: &Region, routing: &Arc<dyn Routing>) -> Self {
        Self {
            routing: Arc::clone(routing),
            is_adaptive: routing.selector().is_some(),
            book: region
                .is_whole()
                .then(|| Book::new(topology, &**routing, region.networks))
                .flatten()
                .map(Box::new),
        }
    }

    #[inline(always)]
    pub fn starts(&self) -> Starts<'_> {
        self.book.as_ref().map_or(Starts::Routing(&*self.routing), |it| Starts::Book(it.starts()))
    }

    /// Runs a `body` that is compiled apart for each kind of [`Starts`].
    #[inline(always)]
    pub fn with_starts(&self, body: impl FnOnce(Starts<'_>)) {
        match self.starts() {
            Starts::Book(starts) if starts.are_certain() => body(Starts::Book(starts)),
            Starts::Book(starts) => body(Starts::Book(starts)),
            Starts::Routing(routing) => body(Starts::Routing(routing)),
        }
    }

    #[inline(always)]
    pub fn book(&self) -> Option<&Book> {
        self.book.as_deref()
    }

    /// Takes `heads` from the ends of their links into the routers there, and `then` shows each. It is a
    /// suitor of its one choice, or of [`Step::CHOOSES`] if it may have several. An atomic choice sets
    /// `counts_room`. Each hop is first made ready by `prepare`.
    #[inline(always)]
    pub fn route(
        &self,
        heads: &[HopId],
        (hops, ports, counts_room): (&mut Records<Hop>, &Ports, &mut bool),
        mut prepare: impl FnMut(u32, &mut Records<Hop>),
        mut then: impl FnMut(HopId, &mut Records<Hop>),
    ) {
        let links = &*ports.links;
        if let Some(book) = &self.book {
            let steps = &*book.steps;
            return each(heads, hops, links, (prepare, then), |hop, _| {
                let Step { vcs, link, next } = steps[hop.state as u32];
                hop.state = next.into();
                hop.aim(link, vcs);
            });
        }
        if self.is_adaptive {
            return each(heads, hops, links, (prepare, then), |hop, _| {
                hop.aim(Step::CHOOSES, VcMask::EMPTY)
            });
        }
        let routing = &*self.routing;
        // The processor overlaps more of the calls if their loop does nothing else.
        (0..heads.len() as u32).for_each(|index| prepare(index, hops));
        each(heads, hops, links, (|_, _| {}, |_, _| {}), |hop, &Link { target, arrival, .. }| {
            let place = (ports.in_topology(target), arrival);
            let (vcs, exit) = routing.route_sole(place, hop.destination, &mut hop.state);
            let outputs = ports.outputs(target);
            let (mut link, mut is_atomic) = (outputs.start + exit.plain_port(), false);
            if link >= outputs.end {
                (link, is_atomic, *counts_room) =
                    (checked_output(&outputs, exit.port()), true, true);
            }
            hop.aim(link, vcs);
            hop.is_atomic = is_atomic;
        });
        heads.iter().for_each(|&id| then(id, hops));
    }

    /// Those of a head that chooses: at least one. They may be put in `room`.
    #[inline(always)]
    pub fn choices<'a>(&'a self, head: Head, room: &'a mut Choices) -> &'a [Choice] {
        if let Some(book) = &self.book {
            return book.choices(head.state);
        }
        room.clear();
        self.routing.route(head, room);
        if room.is_empty() { &[Choice::STUCK] } else { room }
    }
}

#[inline(always)]
fn each(
    heads: &[HopId],
    hops: &mut Records<Hop>,
    links: &Records<Link>,
    (mut prepare, mut then): (
        impl FnMut(u32, &mut Records<Hop>),
        impl FnMut(HopId, &mut Records<Hop>),
    ),
    mut aim: impl FnMut(&mut Hop, &Link),
) {
    for (index, &id) in (0..).zip(heads) {
        prepare(index, hops);
        let hop = &mut hops[id];
        let input = &links[hop.to.link];
        (hop.from, hop.seat) = (hop.to, Seat::new(input.arrival.into(), hop.held_vc()));
        aim(hop, input);
        then(id, hops);
    }
}
