//! The state that every stage works on, for a region of the network. Links, lanes and routers have
//! the region's own ids.

use std::sync::Arc;

use super::RouterSettings;
use super::arbiter::Seat;
use super::clock::Tick;
use super::connection::Connection;
use super::crosspoint::Speedup;
use super::demand::Demand;
use super::lanes::{Counts, Lane, Turns};
use super::packets::{Handle, NO_PACKET, Packets};
use super::ports::{Link, Ports};
use crate::calendar::Calendar;
use crate::link::lane::LaneRef;
use crate::link::wires::Wires;
use crate::routing::Routing;
use crate::table::Table;
use crate::topology::region::Region;
use crate::topology::{Target, Topology};
use crate::units::{LinkId, NodeId, VcMask};

/// More than any packet has, with its header.
const MOST_FLITS_ON_WIRE: u32 = u32::MAX;

pub(crate) struct Buffers {
    pub settings: RouterSettings,
    pub(super) speedup: Speedup,
    /// Whether a VC's grant can depend on its credits. The first atomic choice sets it too.
    pub counts_room: bool,
    /// Whether nodes send no credits, so that their lanes are simply given enough for any packet.
    nodes_keep_up: bool,
    pub counts: Table<Counts>,
    pub lanes: Table<Lane>,
    pub turns: Table<Turns>,
    pub ports: Ports,
    /// By router's output link, the VCs that no packet holds.
    pub free: Table<VcMask>,
    pub demand: Demand,
    /// The topology's id of the region's first node.
    first_node: NodeId,
    pub packets: Packets,
    /// Of the packets that have entered the region.
    pub longest_packet_flits: u32,
    /// The routing, unless it can give a head several choices.
    pub(super) oblivious_routing: Option<Arc<dyn Routing>>,
    /// Packets at the fronts of their lanes, by the tick in which they first ask for a VC.
    pub asking: Calendar<Handle>,
    /// Free places in the receive queues, by node and class. Empty if the queues have no limit.
    pub receive_places: Table<u32>,
    /// The packets that have just come to the fronts of their lanes.
    pub(super) fronts: Vec<Handle>,
    /// The packets whose tails have just left for a node or for another region.
    pub leaving: Vec<Handle>,
}

impl Buffers {
    pub fn new(
        topology: &Topology,
        region: &Region,
        (settings, routing): (&RouterSettings, &Arc<dyn Routing>),
        queue_packets: Option<u32>,
        wires: &Wires,
    ) -> Self {
        let (vcs, ports) = (settings.vcs, Ports::new(topology, region));
        let links = &ports.links;
        let turns_of = |link: &Link| Turns {
            next_output: ports.first_output_after(link) * vcs,
            last_holder: Seat::before(0),
        };
        let counts_of = |link: &Link| {
            let is_unlimited = link.ejects() && wires.nodes_keep_up();
            let credits = if is_unlimited { MOST_FLITS_ON_WIRE } else { settings.buffer_flits };
            Counts { credits, arrived_flits: 0 }
        };
        let turns = Table::repeating(links.0.iter().map(turns_of), vcs);
        let lanes = Table(vec![Lane { queued_flits: 0, last: NO_PACKET }; turns.0.len()]);
        let is_used = |id| {
            region.sent_on(topology, id).is_some_and(|it| topology.target(it) != Target::Unused)
        };
        let free = (0..region.first_injection_link())
            .map(|id| if is_used(id) { VcMask::all(vcs) } else { VcMask::EMPTY })
            .collect();
        let counts = Table::repeating(links.0.iter().map(counts_of), vcs);
        let queues = region.nodes.len() * settings.classes.count as usize;
        Self {
            settings: settings.clone(),
            speedup: Speedup::new(settings),
            counts_room: settings.counts_room(),
            nodes_keep_up: wires.nodes_keep_up(),
            counts,
            lanes,
            turns,
            ports,
            free,
            demand: Demand::default(),
            first_node: region.nodes.start,
            packets: Packets::new(),
            fronts: Vec::new(),
            leaving: Vec::new(),
            longest_packet_flits: 1,
            oblivious_routing: routing.selector().is_none().then(|| Arc::clone(routing)),
            asking: Calendar::new(
                settings.clock.first_tick(wires.longest_cycles())
                    + Tick::from(settings.route_cycles),
            ),
            receive_places: Table(queue_packets.map_or(Vec::new(), |places| vec![places; queues])),
        }
    }

    #[inline]
    pub fn lane_of(&self, link: LinkId, vc: u32) -> LaneRef {
        LaneRef { lane: link * self.settings.vcs + vc, link }
    }

    #[inline]
    pub fn vc_of(&self, at: LaneRef) -> u32 {
        at.vc(self.settings.vcs)
    }

    /// Hears of a packet that is about to enter the region.
    #[inline(always)]
    pub fn note_length(&mut self, packet_flits: u32) {
        self.longest_packet_flits = self.longest_packet_flits.max(packet_flits);
    }

    /// A node's number within the region.
    #[inline(always)]
    pub fn own_node(&self, node: NodeId) -> u32 {
        node - self.first_node
    }

    /// The index of a node's queue for one class, at either end of the network.
    #[inline]
    pub fn queue_of(&self, node: NodeId, class: u8) -> u32 {
        self.own_node(node) * self.settings.classes.count + u32::from(class)
    }

    #[inline]
    pub fn has_finite_queues(&self) -> bool {
        !self.receive_places.0.is_empty()
    }

    /// Takes a place in a node's receive queue, if a connection leads to one.
    pub fn take_receive_place(&mut self, connection: &Connection) {
        let link = &self.ports.links[connection.to.link];
        if link.ejects() {
            let queue = self.queue_of(link.target, self.packets[connection.packet].suitor.class);
            self.receive_places[queue] -= 1;
        }
    }

    /// Gives back a place in a node's receive queue.
    #[inline]
    pub fn free_receive_place(&mut self, node: NodeId, class: u8) {
        if self.has_finite_queues() {
            let queue = self.queue_of(node, class);
            self.receive_places[queue] += 1;
        }
    }

    /// Those of a link's `vcs` that have at least `credits`.
    #[inline]
    pub fn with_credits(&self, link: LinkId, vcs: VcMask, credits: u32) -> VcMask {
        if credits == 0 {
            return vcs;
        }
        vcs.filter(|vc| self.counts[self.lane_of(link, vc).lane].credits >= credits)
    }

    /// Flits sent on a link whose credits have not come back.
    #[inline(always)]
    pub fn backlog_flits(&self, link: LinkId) -> u32 {
        if self.ports.links[link].ejects() {
            return 0;
        }
        let first = self.lane_of(link, 0).lane;
        let lanes = first..first + self.settings.vcs;
        lanes.map(|lane| self.settings.buffer_flits - self.counts[lane].credits).sum()
    }

    /// Checks that the packets that are `leaving` go to their destinations. If nodes send no credits,
    /// it gives back those that the packets have spent.
    #[inline(always)]
    pub fn eject(&mut self) {
        let (packets, links, counts) =
            (&*self.packets.records, &*self.ports.links, &mut *self.counts);
        for packet in self.leaving.iter().map(|&handle| &packets[handle]) {
            let LaneRef { lane, link } = packet.suitor.at;
            let node = links[link].target;
            assert!(node == packet.destination, "the routing took a packet to the wrong node");
            if self.nodes_keep_up {
                counts[lane].credits = MOST_FLITS_ON_WIRE;
            }
        }
    }
}
