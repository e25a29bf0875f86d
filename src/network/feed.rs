//! Traffic that is drawn inside a tile.

use super::offers::Offers;
use super::sources::{CACHED_NODES, Departure};
use super::{Limits, Offer};
use crate::router::packets::{PacketId, Packets};
use crate::table::hint;
use crate::topology::Topology;
use crate::units::Cycle;

/// Gives a source its next packet as its last one leaves, from that node's own state.
pub(super) trait Next<S>: Fn(&mut S, &Offer) -> Offer + Sync {}

impl<S, F: Fn(&mut S, &Offer) -> Offer + Sync> Next<S> for F {}

pub(super) struct Feed<'a, F> {
    pub next: F,
    /// The topology, if any of its nodes has failed.
    pub damaged: Option<&'a Topology>,
}

const UNSENDABLE: &str = "a node was fed a packet that it cannot send";

/// Offers the next packets, from cycle `now` on, of the nodes whose last have `departed`. Returns the
/// flits of those.
#[inline(always)]
pub(super) fn feed_sources<S>(
    departed: &[Departure],
    now: Cycle,
    (states, feed): (&mut [S], &Feed<'_, impl Next<S>>),
    limits: Limits,
    (packets, offers): (&mut Packets, &mut Offers),
) -> u64 {
    let ((new, packets), mut flits) = (packets.create(departed.len()), 0);
    if limits.nodes > CACHED_NODES {
        departed.iter().filter_map(|it| states.get(it.endpoint as usize)).for_each(hint);
    }
    for (&Departure { packet: last, endpoint }, &packet) in departed.iter().zip(new) {
        let last = &packets[last].offer;
        flits += u64::from(last.flits);
        // Only the first physical network has states.
        let offer = (feed.next)(states.get_mut(endpoint as usize).expect(UNSENDABLE), last);
        assert!(
            (offer.source, offer.class, offer.sender) == (last.source, 0, 0)
                && limits.allow_for_source(&offer),
            "{UNSENDABLE}"
        );
        packets[packet].offer = offer;
        offers.push(now, offer.created, packet);
    }
    if let Some(topology) = feed.damaged {
        let is_alive = |&packet: &PacketId| topology.is_alive(packets[packet].offer.destination);
        assert!(new.iter().all(is_alive), "{UNSENDABLE}");
    }
    flits
}
