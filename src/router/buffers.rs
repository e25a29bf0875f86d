//! The state that every stage works on, for a region of the network. Links, lanes and routers have
//! the region's own ids.

use std::sync::Arc;

use super::RouterSettings;
use super::arbiter::Seat;
use super::clock::Tick;
use super::crosspoint::Speedup;
use super::demand::Demand;
use super::endpoints::Endpoints;
use super::hops::{HopId, Hops, NO_HOP};
use super::lanes::{Counts, Lane, VECTOR_VCS};
use super::offer::Offer;
use super::packets::Packets;
use super::ports::{Link, Ports};
use super::routes::Routes;
use crate::calendar::Calendar;
use crate::link::lane::LaneRef;
use crate::link::wires::Wires;
use crate::routing::Routing;
use crate::table::Table;
use crate::topology::Topology;
use crate::topology::region::Region;
use crate::units::{LinkId, NodeId, VcMask};

/// More than any packet has, with its header.
const MOST_FLITS_ON_WIRE: u32 = u32::MAX;

/// The tables of up to this many lanes stay near enough in the cache.
const CACHED_LANES: usize = 1 << 13;

pub(crate) struct Buffers {
    pub settings: RouterSettings,
    pub(super) speedup: Speedup,
    /// Whether a VC's grant can depend on its credits. The first atomic choice sets it too.
    pub counts_room: bool,
    /// Whether nodes send no credits, so that their lanes are simply given enough for any packet.
    pub nodes_keep_up: bool,
    pub counts: Table<Counts>,
    pub lanes: Table<Lane>,
    /// By lane, VC allocation's pointer as an output: the word of a [`Seat`].
    pub last_holders: Table<u32>,
    pub ports: Ports,
    pub routes: Routes,
    pub demand: Demand,
    pub endpoints: Endpoints,
    pub hops: Hops,
    pub packets: Packets,
    /// Of the packets that have entered the region.
    pub longest_packet_flits: u32,
    /// Heads on their way, by the cycle in which they can start in their buffers.
    pub arriving: Calendar<HopId>,
    /// Heads at the fronts of their lanes, by the tick in which they first ask for a VC.
    pub asking: Calendar<HopId>,
    /// Free places in the receive queues, by node and class. Empty if the queues have no limit.
    pub receive_places: Table<u32>,
}

impl Buffers {
    pub fn new(
        topology: &Topology,
        region: &Region,
        (settings, routing): (&RouterSettings, &Arc<dyn Routing>),
        queue_packets: Option<u32>,
        wires: &Wires,
    ) -> Self {
        let (vcs, ports) = (settings.vcs, Ports::new(topology, region, settings.vcs));
        let links = &ports.links;
        let lane_of =
            |link: &Link| Lane { last: NO_HOP, next_output: ports.first_output_after(link) * vcs };
        let counts_of = |link: &Link| {
            let is_unlimited = link.ejects() && wires.nodes_keep_up();
            let credits = if is_unlimited { MOST_FLITS_ON_WIRE } else { settings.buffer_flits };
            Counts { credits, arrived_flits: 0 }
        };
        let lanes = Table::repeating(links.0.iter().map(lane_of), vcs);
        let counts = Table::repeating(links.0.iter().map(counts_of), vcs);
        let endpoints = Endpoints::new(region, settings.classes);
        let queues = endpoints.queues();
        Self {
            settings: settings.clone(),
            speedup: Speedup::new(settings),
            counts_room: settings.counts_room(),
            nodes_keep_up: wires.nodes_keep_up(),
            counts,
            last_holders: Table(vec![Seat::before(0).word(); lanes.0.len() + VECTOR_VCS as usize]),
            lanes,
            ports,
            routes: Routes::new(topology, region, routing),
            demand: Demand::default(),
            endpoints,
            hops: Hops::new(),
            packets: Packets::new(region.nodes.count()),
            longest_packet_flits: 1,
            arriving: Calendar::new(wires.longest_cycles()),
            asking: Calendar::new(Tick::from(settings.route_cycles) + 1),
            receive_places: Table(queue_packets.map_or(Vec::new(), |places| vec![places; queues])),
        }
    }

    /// Whether its tables outgrow the cache.
    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.lanes.0.len() > CACHED_LANES
    }

    #[inline]
    pub fn lane_of(&self, link: LinkId, vc: u32) -> LaneRef {
        LaneRef { lane: link * self.settings.vcs + vc, link }
    }

    #[inline]
    pub fn vc_of(&self, at: LaneRef) -> u32 {
        at.vc(self.settings.vcs)
    }

    /// A hop's packet, as it was offered.
    #[inline(always)]
    pub fn offer(&self, id: HopId) -> &Offer {
        &self.packets[self.hops.trail(id).packet].offer
    }

    /// Removes some hops whose packets another region now has, and empties the list.
    #[inline(always)]
    pub fn forget(&mut self, ids: &mut Vec<HopId>) {
        self.packets.vacant.extend(ids.iter().map(|&id| self.hops.trail(id).packet));
        self.hops.vacant.append(ids);
    }

    #[inline]
    pub fn has_finite_queues(&self) -> bool {
        !self.receive_places.0.is_empty()
    }

    /// Takes a place in a node's receive queue, if a connection leads to one.
    pub fn take_receive_place(&mut self, id: HopId) {
        let link = &self.ports.links[self.hops[id].to.link];
        if link.ejects() {
            let queue = self.endpoints.queue_of(link.target, self.hops[id].class);
            self.receive_places[queue] -= 1;
        }
    }

    /// Gives back a place in a node's receive queue.
    #[inline]
    pub fn free_receive_place(&mut self, node: NodeId, class: u8) {
        if self.has_finite_queues() {
            let queue = self.endpoints.queue_of(node, class);
            self.receive_places[queue] += 1;
        }
    }

    /// Runs a `body` that is compiled apart for the commonest counts of VCs. Its loops over a link's
    /// lanes then unroll.
    #[inline(always)]
    pub fn unrolled<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        #[inline(never)]
        fn with<const VCS: u32, R>(it: &mut Buffers, body: impl FnOnce(&mut Buffers) -> R) -> R {
            assert!(VCS == 0 || it.settings.vcs == VCS);
            body(it)
        }
        match self.settings.vcs {
            1 => with::<1, R>(self, body),
            2 => with::<2, R>(self, body),
            3 => with::<3, R>(self, body),
            4 => with::<4, R>(self, body),
            8 => with::<8, R>(self, body),
            _ => with::<0, R>(self, body),
        }
    }

    /// Those of a link's lanes.
    #[inline(always)]
    pub fn counts_of(&self, link: LinkId) -> &[Counts] {
        self.counts.run(self.lane_of(link, 0).lane, self.settings.vcs)
    }

    /// Those of a link's `vcs` that have at least `credits`.
    #[inline(always)]
    pub fn with_credits(&self, link: LinkId, vcs: VcMask, credits: u32) -> VcMask {
        // A loop that is always as long has no branch to mispredict.
        let add = |open: u64, it: &Counts| open + open + u64::from(it.credits >= credits);
        let (fours, rest) = self.counts_of(link).as_chunks::<4>();
        let open = rest.iter().rfold(0, add);
        vcs & VcMask(fours.iter().rfold(open, |open, four| four.iter().rfold(open, add)))
    }

    /// Flits sent on a link whose credits have not come back.
    #[inline(always)]
    pub fn backlog_flits(&self, link: LinkId) -> u32 {
        if self.ports.links[link].ejects() {
            return 0;
        }
        let add = |sum: u32, it: &Counts| sum + it.credits;
        let (fours, rest) = self.counts_of(link).as_chunks::<4>();
        let credits = rest.iter().fold(0, add);
        let credits = fours.iter().fold(credits, |sum, four| four.iter().fold(sum, add));
        self.settings.buffer_flits * self.settings.vcs - credits
    }
}
