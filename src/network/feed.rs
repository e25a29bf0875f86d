//! Traffic that is drawn inside a tile.

use super::offers::Offers;
use super::sources::CACHED_NODES;
use super::{Limits, Offer};
use crate::router::packets::{PacketId, Packets};
use crate::table::{Records, hint};
use crate::topology::Topology;
use crate::units::{Cycle, NodeId};

/// Gives a source its next packet as its last one leaves, from that node's own state.
pub(super) trait Next<S>: Fn(&mut S, &Offer) -> Offer + Sync {}

impl<S, F: Fn(&mut S, &Offer) -> Offer + Sync> Next<S> for F {}

pub(super) struct Feed<'a, F> {
    pub next: F,
    /// The topology, if any of its nodes has failed.
    pub damaged: Option<&'a Topology>,
}

/// Offers the next packets, from cycle `now` on, of the nodes whose last have `departed`. Returns the
/// flits of those. The `states` begin at the `first_node`.
#[inline(never)]
pub(super) fn feed_sources<S>(
    departed: &[PacketId],
    now: Cycle,
    (states, feed): (&mut Records<S>, &Feed<'_, impl Next<S>>),
    (first_node, limits): (NodeId, Limits),
    (packets, offers): (&mut Packets, &mut Offers),
) -> u64 {
    let ((new, packets), mut flits) = (packets.create(departed.len()), 0);
    if states.0.len() > CACHED_NODES {
        departed.iter().for_each(|&id| hint(&states[packets[id].offer.source - first_node]));
    }
    for (&last, &packet) in departed.iter().zip(new) {
        let last = &packets[last].offer;
        flits += u64::from(last.flits);
        let offer = (feed.next)(&mut states[last.source - first_node], last);
        assert!(
            (offer.source, offer.class) == (last.source, 0)
                && limits.allow_for_source(&offer)
                && feed.damaged.is_none_or(|it| it.is_alive(offer.destination)),
            "a node was fed a packet that it cannot send"
        );
        packets[packet].offer = offer;
        offers.push(now, offer.created, packet);
    }
    flits
}
