//! Who waits for whom.

use rustc_hash::FxHashMap;

use super::rounds::Rounds;
use super::stages::Stages;
use crate::link::lane::{LaneId, LaneRef};
use crate::router::Buffering;
use crate::router::hops::{HopId, Suitor};
use crate::router::offer::{Offer, Role};
use crate::units::{Channel, LinkId, NodeId, VcMask};

/// A packet at the front of a channel that cannot move until some other channel does, even with
/// the credits that are on their way.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Blocked {
    /// The channel in whose buffer it waits.
    pub at: Channel,
    /// The packet.
    pub packet: Offer,
    /// Whether its head is here. If not, the head has gone on into the one channel that it wants.
    pub is_head: bool,
    /// Its alternatives. Any one of them would let it move.
    pub waits: Vec<Wait>,
}

/// One alternative of a blocked packet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wait {
    /// The channel that it wants to enter.
    pub wanted: Channel,
    /// The channel that must move first: the wanted one if that is full, or else its holder's.
    pub behind: Channel,
}

/// What the stages know, indexed for the snapshot.
struct View<'a> {
    network: &'a Stages,
    credits_in_flight: &'a FxHashMap<Channel, u32>,
    /// By output lane, the input lane that holds it.
    holders: FxHashMap<LaneId, LaneRef>,
    /// By source queue, its first packet and the lane that this has taken, if any.
    source_fronts: FxHashMap<u32, (HopId, Option<LaneRef>)>,
}

/// The blocked packets of every tile. Separate physical networks use different VCs, so a channel is in one.
pub(super) fn blocked(rounds: &Rounds) -> Vec<Blocked> {
    let (mut credits_in_flight, exported_until) = (FxHashMap::default(), rounds.exported_until);
    let tiles = rounds.tiles.iter().map(|tile| &tile.engine.stages);
    for (index, stages) in tiles.clone().enumerate() {
        let lane_ref = |lane| LaneRef { lane, link: lane / stages.buffers.settings.vcs };
        let in_calendar =
            stages.wires.credits_in_flight().map(|(due, lane)| match due < exported_until {
                true => stages.output_channel(lane_ref(lane)),
                false => stages.input_channel(lane_ref(lane)),
            });
        let in_mail = rounds.post.credits(index).map(lane_ref);
        for channel in in_calendar.chain(in_mail.map(|lane| stages.output_channel(lane))) {
            *credits_in_flight.entry(channel).or_default() += 1;
        }
    }
    tiles.flat_map(|stages| blocked_in(&View::new(stages, &credits_in_flight))).collect()
}

fn blocked_in(view: &View<'_>) -> Vec<Blocked> {
    let (network, hops) = (view.network, &view.network.buffers.hops);
    let entry = |id, is_head, waits| Blocked {
        at: network.input_channel(hops[id].from),
        packet: *network.buffers.offer(id),
        is_head,
        waits,
    };
    let bodies = network
        .switch
        .contenders()
        .filter(|&id| view.lacks(hops[id].to, 1) || network.wires.stays_stopped(hops[id].to.lane))
        .map(|id| entry(id, false, vec![view.wait_for_room(hops[id].to)]));
    let mut blocked: Vec<_> = bodies.collect();
    network.route_computation.each_waiting(&network.buffers, |id, suitors| {
        let waits: Option<Vec<_>> = suitors.map(|suitor| view.waits_of(&suitor)).collect();
        blocked.extend(waits.map(|waits| entry(id, true, waits.concat())));
    });
    blocked.sort_by_key(|blocked| (blocked.at, blocked.packet.id));
    if network.buffers.settings.buffering == Buffering::Damq {
        keep_wholly_blocked(&mut blocked, view);
    }
    blocked
}

/// A multi-queue buffer has several fronts. It counts as blocked if all are, and then any one
/// front's alternative would make room in it.
fn keep_wholly_blocked(blocked: &mut Vec<Blocked>, view: &View<'_>) {
    let Stages { switch, route_computation, buffers, .. } = view.network;
    let heads = route_computation
        .waiting
        .iter()
        .chain(buffers.asking.iter())
        .chain(buffers.arriving.iter())
        .copied();
    let mut open_fronts = FxHashMap::<_, u32>::default();
    for at in switch.connections().chain(heads).map(|id| buffers.hops[id].from) {
        *open_fronts.entry(view.network.input_channel(at)).or_default() += 1;
    }
    for front in &*blocked {
        open_fronts.entry(front.at).and_modify(|count| *count -= 1);
    }
    blocked.retain(|front| open_fronts[&front.at] == 0);
    blocked.dedup_by(|later, first| {
        let is_same_buffer = later.at == first.at;
        if is_same_buffer {
            first.waits.append(&mut later.waits);
        }
        is_same_buffer
    });
}

impl<'a> View<'a> {
    fn new(network: &'a Stages, credits_in_flight: &'a FxHashMap<Channel, u32>) -> Self {
        let (buffers, sources) = (&network.buffers, &network.sources);
        let starting = sources.starting.iter().map(|&packet| (packet, None));
        let sending = sources.sending.iter().map(|sending| (sending.hop, Some(sending.to)));
        let by_queue = |front: (HopId, _)| {
            let offer = buffers.offer(front.0);
            (buffers.endpoints.queue_of(offer.source, offer.class), front)
        };
        Self {
            network,
            credits_in_flight,
            holders: network
                .switch
                .connections()
                .map(|id| (buffers.hops[id].to.lane, buffers.hops[id].from))
                .collect(),
            source_fronts: starting
                .chain(sending)
                .filter(|_| buffers.has_finite_queues())
                .map(by_queue)
                .collect(),
        }
    }

    fn wait_for_room(&self, wanted: LaneRef) -> Wait {
        let wanted = self.network.output_channel(wanted);
        Wait { wanted, behind: wanted }
    }

    fn wait_behind(&self, wanted: LaneRef, behind: LaneRef) -> Wait {
        Wait {
            wanted: self.network.output_channel(wanted),
            behind: self.network.input_channel(behind),
        }
    }

    /// Whether a lane will stay short of `credits` until a flit leaves it.
    fn lacks(&self, to: LaneRef, credits: u32) -> bool {
        let held = self.network.buffers.counts[to.lane].credits;
        let in_flight = || self.credits_in_flight.get(&self.network.output_channel(to));
        held < credits && held + in_flight().unwrap_or(&0) < credits
    }

    /// What one choice waits for, or `None` if it is open or will open by itself.
    fn waits_of(&self, suitor: &Suitor) -> Option<Vec<Wait>> {
        let buffers = &self.network.buffers;
        let link = &buffers.ports.links[suitor.link];
        if link.ejects() {
            let class = suitor.class;
            let wanted = buffers.lane_of(suitor.link, buffers.settings.classes.own(class).first());
            let behind = self.reply_blockers(link.target, class)?;
            return Some(
                behind.into_iter().map(|behind| self.wait_behind(wanted, behind)).collect(),
            );
        }
        let wait_for = |vc| {
            let wanted = buffers.lane_of(suitor.link, vc);
            match self.holders.get(&wanted.lane) {
                Some(&holder) => Some(self.wait_behind(wanted, holder)),
                None => self
                    .lacks(wanted, suitor.credits_needed(buffers))
                    .then(|| self.wait_for_room(wanted)),
            }
        };
        suitor.vcs.iter().map(wait_for).collect()
    }

    /// If a node's receive queue is full of requests whose replies cannot leave, the injection lanes
    /// that they wait for.
    fn reply_blockers(&self, node: NodeId, class: u8) -> Option<Vec<LaneRef>> {
        let (buffers, sources) = (&self.network.buffers, &self.network.sources);
        let places = self.network.queue_packets.filter(|_| class == 0)? as usize;
        let reply_class = (buffers.settings.classes.count - 1) as u8;
        let &(first, taken) =
            self.source_fronts.get(&buffers.endpoints.queue_of(node, reply_class))?;
        let queued = std::iter::once(first).chain(sources.queued(first, buffers));
        queued.filter(|&packet| buffers.offer(packet).role == Role::Reply).nth(places - 1)?;
        let (link, vcs, credits): (LinkId, VcMask, u32) = match taken {
            Some(to) => (to.link, VcMask::only(buffers.vc_of(to)), 1),
            None => sources.needs(buffers.offer(first), buffers),
        };
        vcs.iter()
            .map(|vc| Some(buffers.lane_of(link, vc)).filter(|&to| self.lacks(to, credits)))
            .collect()
    }
}
