//! Where every flit is, cycle by cycle.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Stall;
use super::tracker::{Tracker, queue_of};
use crate::network::{Entry, Event, Offer};
use crate::units::{Channel, Cycle, LinkId, NodeId};

/// The flits of a network in each of some cycles.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Frames {
    /// The cycle of the first frame.
    pub first_cycle: Cycle,
    /// The packets that appear.
    pub packets: Vec<FramePacket>,
    /// One frame for each cycle: where the flits are once that cycle's arrivals have landed.
    pub cycles: Vec<Vec<FlitRun>>,
}

/// A packet that appears in some frame.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FramePacket {
    /// The workload's name for it.
    pub id: u64,
    /// The node that sends it.
    pub source: NodeId,
    /// The node that receives it.
    pub destination: NodeId,
    /// Its length on the wire.
    pub flits: u32,
    /// The cycle of its creation.
    pub created: Cycle,
}

/// The kind of place that a flit is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FlitPlace {
    /// The source queue before an injection link.
    Source,
    /// On its way along a link, from when it has won the switch.
    Wire,
    /// The buffer at a link's far end.
    Buffer,
}

/// Consecutive flits of one packet in one place. JSON has it as an array of the fields in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Fields", into = "Fields")]
#[non_exhaustive]
pub struct FlitRun {
    /// The packet, as an index into [`Frames::packets`].
    pub packet: u32,
    /// The first of the flits. The head is 0.
    pub first_flit: u32,
    /// How many there are: 1 on a wire.
    pub flits: u32,
    /// The kind of place.
    pub place: FlitPlace,
    /// Its link.
    pub link: LinkId,
    /// Its VC, or 0 for a packet that has none yet.
    pub vc: u32,
    /// On a wire, the cycles until the flit arrives. In a queue, the flits ahead of these.
    pub distance: u32,
    /// Why the first of them did not move in this cycle, if it tried to.
    pub stall: Option<Stall>,
}

type Fields = (u32, u32, u32, FlitPlace, LinkId, u32, u32, Option<Stall>);

impl From<Fields> for FlitRun {
    fn from((packet, first_flit, flits, place, link, vc, distance, stall): Fields) -> Self {
        Self { packet, first_flit, flits, place, link, vc, distance, stall }
    }
}

impl From<FlitRun> for Fields {
    fn from(it: FlitRun) -> Self {
        (it.packet, it.first_flit, it.flits, it.place, it.link, it.vc, it.distance, it.stall)
    }
}

/// Makes frames of a tracker's flits.
#[derive(Debug, Default)]
pub(super) struct Camera {
    pub frames: Frames,
    indices: FxHashMap<(u64, Cycle, NodeId, NodeId), u32>,
}

impl Camera {
    /// Adds the frame of cycle `now`, whose `entries` the tracker has yet to see.
    pub fn shoot(&mut self, now: Cycle, tracker: &Tracker, entries: &[Entry]) {
        let mut runs = Vec::new();
        self.add_sources(entries, &mut runs);
        let mut stalls = FxHashMap::default();
        for entry in entries {
            // In a router with a faster clock a flit may stall and then move within one cycle.
            let key = (entry.from, entry.injected, queue_of(&entry.offer), entry.flit);
            stalls.insert(key, stall_of(entry));
        }
        // Packets are numbered as they are met.
        let mut channels: Vec<_> = tracker.channels().collect();
        channels.sort_unstable_by_key(|(channel, _)| *channel);
        for (&channel, flits) in channels {
            let Channel { link, vc } = channel;
            let shown = flits.iter().filter(|flit| flit.arrival > now || !flit.leaves_network);
            for (ahead, flit) in (0..).zip(shown) {
                let packet = self.index_of(&flit.offer, flit.packet_flits);
                let (place, distance) = match flit.arrival.saturating_sub(now) {
                    0 => (FlitPlace::Buffer, ahead),
                    cycles => (FlitPlace::Wire, cycles.try_into().unwrap_or(u32::MAX)),
                };
                let key = (Some(channel), Some(flit.injected), queue_of(&flit.offer), flit.index);
                let stall = stalls.get(&key).copied().flatten();
                let first_flit = flit.index;
                let run =
                    FlitRun { packet, first_flit, flits: 1, place, link, vc, distance, stall };
                match runs.last_mut() {
                    Some(last) if last.is_continued_by(&run) => last.flits += 1,
                    _ => runs.push(run),
                }
            }
        }
        runs.sort_by_key(|run| (run.link, run.place, run.vc, run.distance));
        self.frames.cycles.push(runs);
    }

    /// Every packet in a source queue has one entry in each cycle.
    fn add_sources(&mut self, entries: &[Entry], runs: &mut Vec<FlitRun>) {
        let mut waiting: Vec<_> = entries.iter().filter(|entry| entry.from.is_none()).collect();
        waiting.sort_by_key(|entry| {
            (entry.link, queue_of(&entry.offer), entry.event == Event::Queued)
        });
        for queue in waiting.chunk_by(|a, b| queue_of(&a.offer) == queue_of(&b.offer)) {
            let mut ahead = 0;
            for entry in queue {
                let flits = entry.flits - entry.flit;
                runs.push(FlitRun {
                    packet: self.index_of(&entry.offer, entry.flits),
                    first_flit: entry.flit,
                    flits,
                    place: FlitPlace::Source,
                    link: entry.link,
                    vc: if entry.injected.is_some() { entry.vcs.first() } else { 0 },
                    distance: ahead,
                    stall: stall_of(entry),
                });
                ahead += flits;
            }
        }
    }

    fn index_of(&mut self, offer: &Offer, flits: u32) -> u32 {
        let Offer { id, created, source, destination, .. } = *offer;
        let packets = &mut self.frames.packets;
        let index = *self.indices.entry((id, created, source, destination)).or_insert_with(|| {
            packets.push(FramePacket { id, source, destination, flits, created });
            packets.len() as u32 - 1
        });
        // A source route adds its header as the packet starts.
        packets[index as usize].flits = flits;
        index
    }
}

impl FlitRun {
    fn is_continued_by(&self, next: &Self) -> bool {
        [self.place, next.place] == [FlitPlace::Buffer; 2]
            && (self.packet, self.link, self.vc) == (next.packet, next.link, next.vc)
            && self.first_flit + self.flits == next.first_flit
    }
}

fn stall_of(entry: &Entry) -> Option<Stall> {
    match entry.event {
        Event::Stalled { stall, .. } => Some(stall),
        _ => None,
    }
}
