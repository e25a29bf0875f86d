//! What crosses from one tile to another: flits, credits, and the packets behind their heads.
//!
//! A tile's stages treat a link across the border like any other. Shortly before a flit or a credit
//! on it falls due, the border takes it out of the tile's calendar and posts it to the other side.

use std::ops::Range;

use crate::link::lane::{LaneId, LaneRef};
use crate::link::timing::LinkKind;
use crate::link::wires::Wires;
use crate::router::buffers::Buffers;
use crate::router::packets::{Handle, Label, NO_PACKET, Packet, Suitor};
use crate::table::{Table, partition, prefetch};
use crate::topology::Topology;
use crate::topology::region::Region;
use crate::units::{Cycle, LinkId};

/// Dividing a lane's id by the number of VCs is a product and this shift.
const RECIPROCAL_BITS: u32 = 35;

/// A border is thin if there are this many links for each that crosses it.
const THIN_LINKS: usize = 12;

/// What one tile has for another after a round. Lanes have the receiver's ids.
#[derive(Debug, Clone, Default)]
pub(super) struct Mail {
    /// The flits and the credits that fall due in each cycle from the end of the round.
    lanes: Vec<[Vec<LaneId>; 2]>,
    /// Each is at the lane that it enters, and `arrived` is the cycle in which it can start there.
    packets: Vec<Packet>,
    labels: Vec<Label>,
}

impl Mail {
    /// The cycles until its first flit or credit falls due.
    pub fn first_due_cycles(&self) -> Option<Cycle> {
        let is_used = |lists: &[Vec<_>; 2]| lists.iter().any(|list| !list.is_empty());
        self.lanes.iter().position(is_used).map(|offset| offset as Cycle)
    }

    pub fn has_packets(&self) -> bool {
        !self.packets.is_empty()
    }

    pub fn credits(&self) -> impl Iterator<Item = LaneId> {
        self.lanes.iter().flat_map(|[_, credits]| credits).copied()
    }
}

/// The tile across some part of the border.
#[derive(Debug)]
pub(super) struct Neighbour {
    pub region: u32,
    /// Our own place among its neighbours.
    pub place: usize,
    pub outbox: Mail,
    pub inbox: Mail,
}

#[derive(Debug)]
pub(super) struct Border {
    pub neighbours: Vec<Neighbour>,
    /// By link: 0 inside the tile, or else 1 + the neighbour's place, above the id that it has there.
    far_ends: Table<u32>,
    /// By lane, whether it crosses. Empty unless the border is thin.
    crosses: Table<bool>,
    link_bits: u32,
    vcs: u32,
    reciprocal_of_vcs: u64,
    crossing: Vec<LaneId>,
    handles: Vec<Handle>,
}

impl Border {
    /// The bits that any region's link ids need, if that leaves enough to tell its neighbours apart.
    pub fn link_bits(regions: &[Region]) -> Option<u32> {
        let bits = regions.iter().map(Region::link_ids).max()?.next_power_of_two().ilog2();
        regions.iter().all(|it| it.neighbours.len() < 1 << (u32::BITS - bits)).then_some(bits)
    }

    pub fn new(
        topology: &Topology,
        (regions, own): (&[Region], u32),
        link_bits: u32,
        vcs: u32,
        lookahead_cycles: Cycle,
    ) -> Self {
        let region = &regions[own as usize];
        let place_in = |region: &Region, other| region.neighbours.partition_point(|&it| it < other);
        let mail = || Mail {
            lanes: vec![Default::default(); lookahead_cycles as usize],
            packets: Vec::new(),
            labels: Vec::new(),
        };
        let neighbour = |&other: &u32| Neighbour {
            region: other,
            place: place_in(&regions[other as usize], own),
            outbox: mail(),
            inbox: mail(),
        };
        let far_end = |id| {
            let encode = |(other, link)| (place_in(region, other) as u32 + 1) << link_bits | link;
            region.across(regions, topology, id).map_or(0, encode)
        };
        let links = if region.neighbours.is_empty() { 0 } else { region.link_ids() };
        let far_ends: Table<u32> = (0..links).map(far_end).collect();
        let crosses = || far_ends.0.iter().map(|&far_end| far_end != 0);
        let is_thin = crosses().filter(|&it| it).count() * THIN_LINKS <= links as usize;
        Self {
            neighbours: region.neighbours.iter().map(neighbour).collect(),
            crosses: Table::repeating(crosses(), if is_thin { vcs } else { 0 }),
            far_ends,
            link_bits,
            vcs,
            reciprocal_of_vcs: (1_u64 << RECIPROCAL_BITS).div_ceil(vcs.into()),
            crossing: Vec::new(),
            handles: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn exists(&self) -> bool {
        !self.neighbours.is_empty()
    }

    pub fn prefetch(&self) {
        prefetch(&self.far_ends.0);
        prefetch(&self.crosses.0);
    }

    #[inline(always)]
    fn link_of(lane: LaneId, reciprocal_of_vcs: u64) -> LinkId {
        ((u64::from(lane) * reciprocal_of_vcs) >> RECIPROCAL_BITS) as LinkId
    }

    /// The mail for the other end of a lane, and what the lane is called there.
    #[inline(always)]
    fn across(&mut self, own: LaneRef) -> (&mut Mail, LaneRef) {
        let far_end = self.far_ends[own.link];
        let link = far_end & ((1 << self.link_bits) - 1);
        let lane = own.lane.wrapping_add(link.wrapping_sub(own.link).wrapping_mul(self.vcs));
        let place = (far_end >> self.link_bits) as usize - 1;
        (&mut self.neighbours[place].outbox, LaneRef { lane, link })
    }

    pub fn is_crossed_by(&self, link: LinkId) -> bool {
        self.exists() && self.far_ends[link] != 0
    }

    /// Takes the packets that are about to reach another tile off a list, and posts copies. An
    /// original stays until its tail has left.
    #[inline(never)]
    pub fn post_packets(
        &mut self,
        handles: &mut Vec<Handle>,
        sent: Cycle,
        wires: &Wires,
        Buffers { packets, ports, .. }: &Buffers,
    ) {
        let leaves = |&it: &Handle| ports.links[packets[it].suitor.at.link].onward.leaves;
        partition(handles, &mut self.handles, leaves);
        while let Some(handle) = self.handles.pop() {
            let packet = &packets[handle];
            let arrival = wires.arrival(sent, packet.suitor.at.lane, LinkKind::Inner);
            let (mail, at) = self.across(packet.suitor.at);
            let suitor = Suitor { at, ..packet.suitor };
            mail.packets.push(Packet { suitor, arrived: arrival, next: NO_PACKET, ..*packet });
            mail.labels.push(*packets.label(handle));
        }
    }

    /// Removes the originals whose tails have left for another tile from those that are leaving.
    #[inline(never)]
    pub fn forget_packets(&mut self, Buffers { packets, ports, leaving, .. }: &mut Buffers) {
        // Whatever leaves and is not for a node is for another tile.
        let crosses = |&it: &Handle| !ports.links[packets[it].suitor.at.link].ejects();
        partition(leaving, &mut self.handles, crosses);
        packets.remove_all(&mut self.handles);
    }

    /// Posts the flits and credits that fall due in `cycles`, at the end of a round.
    #[inline(never)]
    pub fn export(&mut self, now: Cycle, cycles: Range<Cycle>, wires: &mut Wires) {
        for (kind, calendar) in wires.calendars().into_iter().enumerate() {
            calendar.edit(now, cycles.clone(), |due, lanes| {
                self.take_crossing(lanes);
                for index in 0..self.crossing.len() {
                    let lane = self.crossing[index];
                    let link = Self::link_of(lane, self.reciprocal_of_vcs);
                    let (mail, far) = self.across(LaneRef { lane, link });
                    mail.lanes[(due - now) as usize][kind].push(far.lane);
                }
            });
        }
    }

    #[inline(never)]
    fn take_crossing(&mut self, lanes: &mut Vec<LaneId>) {
        let (far_ends, reciprocal) = (&*self.far_ends, self.reciprocal_of_vcs);
        self.crossing.clear();
        if self.crosses.0.is_empty() {
            let crosses = |&lane: &LaneId| far_ends[Self::link_of(lane, reciprocal)] != 0;
            return partition(lanes, &mut self.crossing, crosses);
        }
        // So few cross that a branch is cheaper.
        let (crosses, mut unseen) = (&*self.crosses, lanes.len());
        while let Some(index) = lanes[..unseen].iter().rposition(|&lane| crosses[lane]) {
            self.crossing.push(lanes.swap_remove(index));
            unseen = index;
        }
    }

    /// Takes in what was posted in the round that ended in cycle `now`.
    #[inline(never)]
    pub fn import(&mut self, now: Cycle, wires: &mut Wires, buffers: &mut Buffers) {
        for Neighbour { inbox, .. } in &mut self.neighbours {
            for (due, lists) in (now..).zip(&mut inbox.lanes) {
                for (calendar, lanes) in wires.calendars().into_iter().zip(lists) {
                    calendar.edit(now, due..due + 1, |_, due_lanes| due_lanes.append(lanes));
                }
            }
            let mut labels = inbox.labels.iter();
            for lot in inbox.packets.chunk_by(|a, b| a.arrived == b.arrived) {
                for (packet, label) in lot.iter().zip(&mut labels) {
                    buffers.note_length(packet.suitor.flits);
                    self.handles.push(buffers.packets.insert(packet, label));
                }
                buffers.enter(&self.handles, lot[0].arrived);
                self.handles.clear();
            }
            inbox.packets.clear();
            inbox.labels.clear();
        }
    }
}
