//! The source queues, and whose turn it is at a node.

use std::hint::select_unpredictable;

use crate::router::Classes;
use crate::router::arbiter::Seat;
use crate::router::endpoints::Endpoints;
use crate::router::hops::{Hop, HopId, NO_HOP};
use crate::router::offer::Offer;
use crate::routing::Routing;
use crate::table::Records;
use crate::units::VcMask;

/// The first hops of packets that have not begun to leave.
#[derive(Debug, Clone)]
pub(super) struct Queue {
    pub first: HopId,
    last: HopId,
    /// Packets started so far, wrapping. It picks each packet's random route.
    started: u32,
    pub next_vc: u8,
    /// Whether a packet of this queue is waiting for a VC or being sent.
    pub is_busy: bool,
    /// In an endpoint's first queue: the turn of the one that last sent a flit.
    pub last_turn: u16,
}

impl Queue {
    pub const EMPTY: Self = Self {
        first: NO_HOP,
        last: NO_HOP,
        started: 0,
        next_vc: 0,
        is_busy: false,
        last_turn: u16::MAX,
    };
    /// As the next VC, it stands for the first of the queue's class and no other.
    pub const RESTARTS: u8 = u8::MAX;

    /// The VCs by which its first packet may enter. A `routing` may narrow them.
    #[inline(always)]
    pub fn entry_vcs(
        &self,
        offer: &Offer,
        classes: Classes,
        routing: Option<&dyn Routing>,
    ) -> VcMask {
        let own = classes.own(offer.class);
        let allowed = routing.and_then(|routing| routing.entry_vcs(offer.destination));
        let allowed = allowed.map(|vcs| own & classes.place(offer.class, vcs));
        let vcs = allowed.filter(|it| !it.is_empty()).unwrap_or(own);
        if self.next_vc == Self::RESTARTS { VcMask::only(vcs.first()) } else { vcs }
    }

    #[inline(always)]
    pub fn push(&mut self, id: HopId, hops: &mut Records<Hop>) {
        match self.first {
            NO_HOP => self.first = id,
            _ => hops[self.last].next = id,
        }
        self.last = id;
    }

    /// Notes that a packet starts on one of so many `vcs`, and returns how many did before.
    #[inline(always)]
    pub fn start(&mut self, vc: u32, vcs: u32) -> u32 {
        self.next_vc = select_unpredictable(vc + 1 < vcs, vc + 1, 0) as u8;
        let next = self.started.wrapping_add(1);
        std::mem::replace(&mut self.started, next)
    }
}

/// How the queues are numbered: by endpoint, then class, then sender.
#[derive(Debug, Clone, Copy)]
pub(super) struct Layout {
    pub senders: u32,
}

impl Layout {
    /// A packet's queue at its source's `endpoint`. Single flits have one class and one sender.
    #[inline(always)]
    pub fn queue_at<const SINGLE: bool>(
        self,
        endpoints: &Endpoints,
        endpoint: u32,
        offer: &Offer,
    ) -> u32 {
        match SINGLE {
            true => endpoint,
            false => {
                endpoints.queue_at(endpoint, offer.class) * self.senders + u32::from(offer.sender)
            }
        }
    }

    /// That endpoint, and the queue among `all`.
    #[inline(always)]
    pub fn queue_of<'a, const SINGLE: bool>(
        self,
        endpoints: &Endpoints,
        offer: &Offer,
        all: &'a mut Records<Queue>,
    ) -> (u32, &'a mut Queue) {
        let endpoint = endpoints.of(offer.source, if SINGLE { 0 } else { offer.class });
        (endpoint, &mut all[self.queue_at::<SINGLE>(endpoints, endpoint, offer)])
    }

    /// The first queue of a packet's endpoint, and how many come before its own there.
    #[inline(always)]
    pub fn turn(self, endpoints: &Endpoints, offer: &Offer) -> (u32, u32) {
        let endpoint = endpoints.of(offer.source, offer.class);
        let first = endpoints.queue_at(endpoint, 0) * self.senders;
        (first, self.queue_at::<false>(endpoints, endpoint, offer) - first)
    }

    /// Whether a packet may find a VC held by another of its node and class.
    #[inline(always)]
    pub fn shares_vcs(self) -> bool {
        self.senders > 1
    }
}

/// Highest for the queue after the one that had the `last_turn`, and lowest for that one.
#[inline(always)]
pub(super) fn turn_priority(turn: u32, last_turn: u16) -> u32 {
    u32::from(last_turn.wrapping_sub(turn as u16)) | Seat::PRESENT
}
