//! The engine, behind a narrow door: offer a packet, advance time, collect deliveries, read
//! counters, and ask who waits for whom.

mod border;
mod engine;
mod feed;
mod instruments;
mod offers;
mod post;
mod readings;
mod rounds;
mod single_flits;
mod sinks;
mod snapshot;
mod sources;
pub(crate) mod spec;
mod stages;
#[cfg(test)]
mod tests;
mod tile;
mod tiling;
mod wave;

pub use crate::router::offer::{Offer, Role};
pub use instruments::Stall;
pub(crate) use instruments::{Detail, Entry, Event, Reading, Wanted};
pub(crate) use readings::Arrivals;
pub use snapshot::{Blocked, Wait};
pub use spec::{EndpointSettings, NetworkSpec};
#[doc(hidden)]
pub use tiling::Tiling;

use std::sync::Arc;

use crate::router::MOST_FLITS;
use crate::topology::Topology;
use crate::units::{Cycle, NodeId};
use feed::{Feed, Next};
use rounds::Rounds;

/// A packet that has arrived.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// The packet, as it was offered.
    pub offer: Offer,
    /// The cycle in which it left its source queue.
    pub injected: Cycle,
    /// The cycle in which its tail was delivered.
    pub delivered: Cycle,
    /// The router-to-router links that it crossed.
    pub hops: u32,
}

impl Delivery {
    /// Cycles from creation to the tail's delivery.
    pub fn latency(&self) -> Cycle {
        self.delivered - self.offer.created
    }
}

/// What the last [`Network::advance`] brought about, in the order of the nodes.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Events {
    /// The packets delivered in the current cycle: at most one for each node and physical network.
    pub deliveries: Vec<Delivery>,
    /// The packets whose tails left their sources in the cycle before.
    pub departures: Vec<Offer>,
}

/// Totals of the packets whose tails have left their sources.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Departed {
    /// How many.
    pub packets: u64,
    /// Their flits, as they were offered.
    pub flits: u64,
}

/// What an offer must keep to, since the engine indexes by it without checking.
#[derive(Debug, Clone, Copy)]
struct Limits {
    nodes: u32,
    classes: u32,
    senders: u32,
    most_flits: u32,
}

impl Limits {
    fn of(spec: &NetworkSpec) -> Self {
        Self {
            nodes: spec.topology.nodes(),
            classes: spec.router.classes.count,
            senders: spec.endpoint.senders,
            most_flits: MOST_FLITS,
        }
    }

    #[inline(always)]
    fn allow(self, offer: &Offer) -> bool {
        (offer.source < self.nodes)
            & (u32::from(offer.class) < self.classes)
            & (u32::from(offer.sender) < self.senders)
            & self.allow_for_source(offer)
    }

    /// The same where its source, its class and its sender are known to be right.
    #[inline(always)]
    fn allow_for_source(self, offer: &Offer) -> bool {
        offer.destination < self.nodes && offer.flits.wrapping_sub(1) < self.most_flits
    }
}

/// A running network.
pub struct Network {
    now: Cycle,
    still_since: Cycle,
    moving_cycles: Cycle,
    packets_held: usize,
    arrivals_since: Cycle,
    limits: Limits,
    /// The topology, if any of its nodes has failed.
    damaged: Option<Arc<Topology>>,
    rounds: Rounds,
}

impl Network {
    /// The end of time. It leaves room to add delays, and to count the ticks of a faster router.
    pub const LAST_CYCLE: Cycle = 1 << 59;

    /// An empty network at cycle 0. The seed fixes the routing's random choices.
    pub fn new(spec: &NetworkSpec, seed: u64) -> Self {
        Self::tiled(spec, seed, Tiling::WHOLE)
    }

    /// The same network, with its work divided.
    #[doc(hidden)]
    pub fn tiled(spec: &NetworkSpec, seed: u64, tiling: Tiling) -> Self {
        spec.assert_counts_agree();
        Self {
            now: 0,
            still_since: 0,
            moving_cycles: 0,
            packets_held: 0,
            arrivals_since: 0,
            limits: Limits::of(spec),
            damaged: (!spec.topology.faults().routers().is_empty()).then(|| spec.topology.clone()),
            rounds: Rounds::new(spec, seed, tiling),
        }
    }

    /// Tells a new network of this `spec` that every packet will be one flit, which is quicker to
    /// simulate. No delivery depends on it. An offer of a longer packet then panics.
    #[doc(hidden)]
    #[must_use]
    pub fn for_single_flits(mut self, spec: &NetworkSpec) -> Self {
        assert!(self.now == 0 && self.packets_held == 0, "the network is not new");
        self.limits.most_flits = 1;
        let tiles = &mut self.rounds.tiles;
        let is_single = tiles.iter().all(|tile| tile.engine.stages.suits_single_flits(spec));
        for tile in tiles {
            (tile.limits, tile.engine.is_single) = (self.limits, is_single);
            tile.counts_ejections_early = is_single;
            if is_single {
                tile.engine.stages.keep_to_lists();
            }
        }
        self
    }

    /// The tiles into which it was cut.
    #[doc(hidden)]
    pub fn tiles(&self) -> usize {
        self.rounds.tiles.len()
    }

    /// The cycle that is about to be simulated.
    pub fn now(&self) -> Cycle {
        self.now
    }

    /// The cycle after the last in which a flit moved or a VC was granted.
    pub fn still_since(&self) -> Cycle {
        self.still_since
    }

    /// In how many cycles a flit has moved or a VC has been granted.
    pub fn moving_cycles(&self) -> Cycle {
        self.moving_cycles
    }

    /// How many times a flit has crossed a router.
    pub fn flit_hops(&self) -> u64 {
        self.rounds.flit_hops
    }

    /// Packets that have been offered and not yet delivered.
    pub fn packets_held(&self) -> usize {
        self.packets_held
    }

    /// Takes a packet. It joins its source's queue in the cycle of its creation, or at once if that
    /// is past. Both its nodes must be alive, and it must pass [`NetworkSpec::check_packet`].
    ///
    /// # Panics
    ///
    /// If the network has no such live nodes or class, or the packet has no flits.
    #[inline(always)]
    pub fn offer(&mut self, offer: Offer) {
        assert!(
            self.limits.allow(&offer),
            "the network has no such nodes, class or length of packet"
        );
        if let Some(topology) = &self.damaged {
            let are_alive = topology.is_alive(offer.source) && topology.is_alive(offer.destination);
            assert!(are_alive, "a packet was offered from or to a node that has failed");
        }
        self.packets_held += 1;
        self.rounds.tile_of(&offer).offer(self.now, offer);
    }

    /// Simulates the current cycle, and moves on to the next in which anything can happen, but not
    /// past `limit`. Time always moves by at least one cycle.
    pub fn advance(&mut self, limit: Cycle, events: &mut Events) {
        self.advance_unfed(self.now + 1, limit, events);
        events.deliveries.sort_unstable_by_key(|it| (it.offer.destination, it.offer.class));
        events.departures.sort_unstable_by_key(|it| (it.source, it.class));
    }

    /// The same through the cycles before `end`, which is at most the [end of a wave](Self::wave_end). The
    /// events come in no order.
    #[inline]
    pub(crate) fn advance_unfed(&mut self, end: Cycle, limit: Cycle, events: &mut Events) {
        let never = Feed { next: |(): &mut (), departed: &Offer| *departed, damaged: None };
        self.simulate(end, limit, (&mut [], &never), events);
    }

    /// The cycle up to which it can run at one go, but not past `limit`. Waves end at multiples of their
    /// length, so that they meet a deadlock check's cycles.
    pub(crate) fn wave_end(&self, limit: Cycle) -> Cycle {
        limit.clamp(self.now + 1, (self.now | (self.rounds.wave_cycles - 1)) + 1)
    }

    /// As [`advance`](Self::advance), for nodes that offer their next packet whenever their last has
    /// left, whatever else happens. `next` draws it from the node's own one of the `states`, at its
    /// [place](Self::place_of), on the thread of the node's tile. Several cycles may pass, and their
    /// deliveries come in no order. Departures are not listed, and only [counted](Self::fed).
    ///
    /// # Panics
    ///
    /// If a packet is not of class 0, not from the node that was asked, or for a node that has failed.
    pub fn advance_fed<S: Send>(
        &mut self,
        limit: Cycle,
        states: &mut [S],
        next: impl Fn(&mut S, &Offer) -> Offer + Sync,
        events: &mut Events,
    ) {
        assert_eq!(states.len(), self.limits.nodes as usize, "each node needs a state");
        let before = self.fed().packets;
        let damaged = self.damaged.clone();
        let feed = Feed { next, damaged: damaged.as_deref() };
        self.simulate(self.wave_end(limit), limit, (states, &feed), events);
        self.packets_held = self.packets_held.wrapping_add((self.fed().packets - before) as usize);
    }

    /// Where a node comes among all, in the order of their tiles.
    ///
    /// # Panics
    ///
    /// If the network has no such node.
    pub fn place_of(&self, node: NodeId) -> usize {
        assert!(node < self.limits.nodes, "the network has no such node");
        self.rounds.place_of(node) as usize
    }

    /// The packets that have departed in all calls of [`advance_fed`](Self::advance_fed).
    pub fn fed(&self) -> Departed {
        self.rounds.tiles.iter().fold(Departed::default(), |total, tile| Departed {
            packets: total.packets + tile.fed.packets,
            flits: total.flits + tile.fed.flits,
        })
    }

    /// Simulates until cycle `end` and then, if nothing moved or arrived, jumps towards `limit`.
    #[inline]
    fn simulate<S: Send>(
        &mut self,
        end: Cycle,
        limit: Cycle,
        (states, feed): (&mut [S], &Feed<'_, impl Next<S>>),
        events: &mut Events,
    ) {
        events.deliveries.clear();
        events.departures.clear();
        let start = std::mem::replace(&mut self.now, end);
        let moving = self.rounds.run((start, end), (states, feed), events);
        if let Some(last) = moving.checked_ilog2() {
            self.still_since = start + Cycle::from(last) + 1;
            self.moving_cycles += Cycle::from(moving.count_ones());
        } else if events.deliveries.is_empty() {
            self.now = self.rounds.next_wake(limit).max(end);
            if self.now > end {
                self.rounds.run((self.now, self.now), (states, feed), events);
            }
        }
        self.packets_held = self.packets_held.wrapping_sub(events.deliveries.len());
    }

    /// The packets that cannot move until some other packet does, in the order of their channels.
    pub fn blocked(&self) -> Vec<Blocked> {
        let mut blocked = snapshot::blocked(&self.rounds);
        blocked.sort_by_key(|blocked| blocked.at);
        blocked
    }
}
