//! When each node creates packets, and how long they are.

pub(super) mod message;

use std::num::NonZero;
use std::sync::Arc;

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand_distr::{Distribution, Exp1};
use serde::{Deserialize, Serialize};

use super::{Pattern, patterns};
use crate::Result;
use crate::network::Offer;
use crate::random::{Seed, Stream};
use crate::router::MOST_FLITS;
use crate::settings::{List, Settings, Typed};
use crate::units::{Cycle, NodeId};
use crate::workloads::Context;
use message::Message;

/// No gap between packets is longer, which keeps sums of cycles from overflowing.
const LONGEST_GAP_CYCLES: f64 = 1e15;
/// The on and off periods are drawn one by one, so a packet must come within this many.
const MOST_BURSTS_PER_PACKET: f64 = 1e6;
/// The packets that stand for the traffic number about this many, or fewer if they are long.
const TYPICAL_PACKETS: f64 = 32_768.0;
const TYPICAL_FLITS: f64 = 2e6;

crate::keys! {
    /// Synthetic flits that each node creates per cycle, on average.
    pub(crate) LOAD: f64 = "workload.load", default "0.1", range 0..=1;
    /// The length of synthetic packets in flits, or a list of lengths to mix.
    pub(crate) PACKET_FLITS: List<u32> = "workload.packet_flits", default "5", range 1..=MOST_FLITS;
    /// With several packet lengths, how often each is drawn relative to the others. Equally often
    /// unless given.
    PACKET_WEIGHTS: List<f64> = "workload.packet_weights", range 0..=1e12;
    /// When synthetic packets are created: `bernoulli` (the same chance in every cycle) or `on-off`
    /// (in bursts, with the same mean load).
    INJECTION: Injection = "workload.injection", default "bernoulli";
    /// The mean length of a burst of `on-off` injection, in cycles.
    ON_CYCLES: f64 = "workload.on_cycles", default "100", range 1..=1e9;
    /// The mean pause between bursts of `on-off` injection, in cycles.
    OFF_CYCLES: f64 = "workload.off_cycles", default "100", range 1..=1e9;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Injection {
    Bernoulli,
    #[serde(alias = "bursty")]
    OnOff,
}

impl Typed for Injection {}

/// The number of failures before the first success, in trials with one chance.
#[derive(Debug, Clone, Copy)]
struct Geometric {
    scale: f64,
}

impl Geometric {
    fn new(chance: f64) -> Self {
        Self { scale: -1.0 / (-chance.min(1.0)).ln_1p() }
    }

    #[inline(always)]
    fn draw(self, random: &mut Stream) -> Cycle {
        (Distribution::<f64>::sample(&Exp1, random) * self.scale).min(LONGEST_GAP_CYCLES) as i64
            as Cycle
    }
}

/// A two-state Markov source, which creates packets only while it is on.
#[derive(Debug, Clone, Copy)]
struct Bursts {
    on_cycles: f64,
    off_cycles: f64,
    on_fraction: f64,
    on: Geometric,
    off: Geometric,
}

/// Synthetic traffic at one load.
#[derive(Debug, Clone)]
pub struct Generator {
    pattern: Arc<Pattern>,
    nodes: u32,
    load: f64,
    lengths_flits: Vec<u32>,
    /// Absent if there is one length.
    length_weights: Option<WeightedIndex<f64>>,
    /// Present if each draw is a message of one or more packets.
    pub(super) message: Option<Message>,
    /// The length of every packet, if there is one length and no messages or bursts.
    plain_flits: Option<NonZero<u32>>,
    /// The flits of one draw.
    mean_flits: f64,
    bursts: Option<Bursts>,
    /// Idle cycles before a packet, counting only cycles in which the source is on.
    gap: Geometric,
}

/// One node's position in its sequence of packets.
#[derive(Debug, Clone)]
pub struct NodeStream {
    random: Stream,
    /// The first cycle in which the next packet may be created.
    earliest: Cycle,
    burst_end: Cycle,
    next_id: u64,
    /// The packets of the last message that are still to come, and where they go.
    packets_left: u32,
    destination: NodeId,
}

/// All that the commonest traffic needs: packets of one length, without bursts, for any node.
#[derive(Debug, Clone, Copy)]
pub(super) struct Even {
    nodes: u32,
    flits: u32,
    gap: Geometric,
}

impl Even {
    /// As [`Generator::next`].
    #[inline(always)]
    pub fn next(self, source: NodeId, stream: &mut NodeStream) -> Offer {
        stream.earliest += self.gap.draw(&mut stream.random) + 1;
        let destination = stream.random.random_range(0..self.nodes);
        stream
            .label(self.nodes, Offer { source, destination, flits: self.flits, ..Offer::default() })
    }
}

impl NodeStream {
    /// Gives the packet that was drawn last its id, among those of so many `nodes`, and its cycle.
    #[inline(always)]
    fn label(&mut self, nodes: u32, packet: Offer) -> Offer {
        let id = self.next_id;
        self.next_id += u64::from(nodes);
        Offer { id, created: self.last_creation(), ..packet }
    }

    /// When the packet that was drawn last is created.
    pub(super) fn last_creation(&self) -> Cycle {
        self.earliest - 1
    }

    /// Lets the node create nothing before `cycle`.
    pub(crate) fn pause_until(&mut self, cycle: Cycle) {
        let pause = cycle.saturating_sub(self.earliest);
        self.earliest += pause;
        self.burst_end += pause;
    }
}

impl Generator {
    /// Reads the pattern, the load, the packet lengths and the injection process.
    pub fn from_settings(settings: &mut Settings, context: Context<'_>) -> Result<Self> {
        Self::read(settings, context, None)
    }

    /// The same, with a `message` in place of the packet lengths.
    pub(super) fn read(
        settings: &mut Settings,
        context: Context<'_>,
        message: Option<Message>,
    ) -> Result<Self> {
        let pattern = Arc::new(patterns::from_settings(settings, context)?);
        let load = settings.get(&LOAD)?;
        let (lengths_flits, (length_weights, mean_flits)) = match message {
            Some(message) => (Vec::new(), (None, message.flits())),
            None => {
                let lengths = read_lengths(settings, context)?;
                let weights = read_weights(settings, &lengths)?;
                (lengths, weights)
            }
        };
        let bursts = match settings.get(&INJECTION)? {
            Injection::Bernoulli => None,
            Injection::OnOff => {
                Some(Bursts::new(settings.get(&ON_CYCLES)?, settings.get(&OFF_CYCLES)?))
            }
        };
        let nodes = context.network.topology.nodes();
        let gap = Geometric::new(1.0);
        let plain_flits = match lengths_flits[..] {
            [flits] if bursts.is_none() => NonZero::new(flits),
            _ => None,
        };
        let generator = Self {
            plain_flits,
            pattern,
            nodes,
            load,
            lengths_flits,
            length_weights,
            message,
            mean_flits,
            bursts,
            gap,
        };
        generator.with_load(load).ok_or_else(|| {
            LOAD.error(
                format!("bursts of this length cannot carry a load of {load}"),
                format!(
                    "give a load from {} to {}, or change {ON_CYCLES} and {OFF_CYCLES}",
                    generator.least_load(),
                    generator.most_load()
                ),
            )
        })
    }

    /// The same traffic at another load, if it can have that load.
    pub fn with_load(&self, load: f64) -> Option<Self> {
        let gap = Geometric::new(load / self.mean_flits / self.on_fraction());
        let is_possible = load == 0.0 || (self.least_load()..=self.most_load()).contains(&load);
        is_possible.then(|| Self { load, gap, ..self.clone() })
    }

    fn on_fraction(&self) -> f64 {
        self.bursts.map_or(1.0, |bursts| bursts.on_fraction)
    }

    fn least_load(&self) -> f64 {
        let per_burst = |bursts: Bursts| self.mean_flits * bursts.on_fraction / bursts.on_cycles;
        self.bursts.map_or(0.0, |bursts| per_burst(bursts) / MOST_BURSTS_PER_PACKET)
    }

    /// The highest load: a node creates at most one packet in a cycle.
    pub(crate) fn most_load(&self) -> f64 {
        (self.mean_flits * self.on_fraction()).min(1.0)
    }

    /// Flits per node per cycle.
    pub fn load(&self) -> f64 {
        self.load
    }

    /// The mean length of a packet, or of a whole message.
    pub(super) fn mean_flits(&self) -> f64 {
        self.mean_flits
    }

    pub(super) fn has_single_flits(&self) -> bool {
        self.lengths_flits == [1]
    }

    /// A pause and a burst. A source that seldom pauses forgets as quickly as its pauses end.
    pub(super) fn burst_cycles(&self) -> f64 {
        self.bursts.map_or(0.0, |it| it.off_cycles + it.on_cycles.min(it.off_cycles))
    }

    /// Packets of every length between the pattern's typical pairs of nodes, with their weights.
    pub(super) fn typical_packets(&self, seed: u64) -> Vec<(Offer, f64)> {
        let flits: f64 = self.lengths_flits.iter().copied().map(f64::from).sum();
        let flits = self.message.map_or(flits, |message| message.flits());
        let count = (TYPICAL_FLITS / flits).clamp(64.0, TYPICAL_PACKETS) as usize;
        let pairs = self.pattern.typical_pairs(count, &mut Seed::new(seed, "typical").stream());
        let mut packets = Vec::new();
        if let Some(message) = self.message {
            for &(source, destination, weight) in &pairs {
                packets.extend((0..).zip((0..message.packets).rev()).map(|(id, after)| {
                    let flits = message.packet_flits(after);
                    (Offer { id, source, destination, flits, ..Offer::default() }, weight)
                }));
            }
        }
        for (index, &flits) in self.lengths_flits.iter().enumerate() {
            let share = self.length_weights.as_ref().and_then(|weights| weights.weight(index));
            packets.extend(pairs.iter().map(|&(source, destination, weight)| {
                let offer = Offer { source, destination, flits, ..Offer::default() };
                (offer, weight * share.unwrap_or(1.0))
            }));
        }
        packets
    }

    /// Where the packets go.
    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The nodes that create packets.
    pub fn sources(&self) -> impl Iterator<Item = NodeId> {
        self.pattern.sources().filter(|_| self.load > 0.0)
    }

    /// Every node's stream, at cycle 0 and with bursts in their steady state.
    pub(crate) fn streams(&self, seed: u64) -> Vec<NodeStream> {
        let seed = Seed::new(seed, "traffic");
        let stream = |node: NodeId| {
            let mut random = seed.child(node.into()).stream();
            let starts_on = self.bursts.filter(|bursts| random.random_bool(bursts.on_fraction));
            let burst_end = starts_on.map_or(0, |bursts| 1 + bursts.on.draw(&mut random));
            NodeStream {
                random,
                earliest: 0,
                burst_end,
                next_id: node.into(),
                packets_left: 0,
                destination: 0,
            }
        };
        (0..self.nodes).map(stream).collect()
    }

    /// A source's next packet. Its id is the source plus the number of nodes times its sequence number.
    #[inline(always)]
    pub fn next(&self, source: NodeId, stream: &mut NodeStream) -> Offer {
        let flits = match self.plain_flits {
            Some(flits) => {
                self.draw_time_and_place(source, stream, None);
                flits.get()
            }
            None => self.draw_varied(source, stream),
        };
        let destination = stream.destination;
        stream.label(self.nodes, Offer { source, destination, flits, ..Offer::default() })
    }

    /// A quicker way to the same packets, if the traffic allows.
    pub(super) fn even(&self) -> Option<Even> {
        let flits = self.plain_flits.filter(|_| self.pattern.is_even())?.get();
        Some(Even { nodes: self.nodes, flits, gap: self.gap })
    }

    /// Draws a packet of any traffic, and returns its length.
    #[inline(never)]
    fn draw_varied(&self, source: NodeId, stream: &mut NodeStream) -> u32 {
        if stream.packets_left == 0 {
            self.draw_time_and_place(source, stream, self.bursts.as_ref());
            stream.packets_left = self.message.map_or(1, |message| message.packets);
        }
        stream.packets_left -= 1;
        match (&self.message, &self.length_weights) {
            (Some(message), _) => message.packet_flits(stream.packets_left),
            (None, Some(weights)) => self.lengths_flits[stream.random.sample(weights)],
            (None, None) => self.lengths_flits[0],
        }
    }

    #[inline(always)]
    fn draw_time_and_place(
        &self,
        source: NodeId,
        stream: &mut NodeStream,
        bursts: Option<&Bursts>,
    ) {
        let random = &mut stream.random;
        let mut created = stream.earliest + self.gap.draw(random);
        if let Some(bursts) = bursts {
            while created >= stream.burst_end {
                let pause = 1 + bursts.off.draw(random);
                created += pause;
                stream.burst_end += pause + 1 + bursts.on.draw(random);
            }
        }
        stream.earliest = created + 1;
        stream.destination = self.pattern.destination(source, random);
    }
}

impl Bursts {
    fn new(on_cycles: f64, off_cycles: f64) -> Self {
        let on_fraction = on_cycles / (on_cycles + off_cycles);
        Self {
            on_cycles,
            off_cycles,
            on_fraction,
            on: Geometric::new(1.0 / on_cycles),
            off: Geometric::new(1.0 / off_cycles),
        }
    }
}

fn read_lengths(settings: &mut Settings, context: Context<'_>) -> Result<Vec<u32>> {
    let List(lengths) = settings.get(&PACKET_FLITS)?;
    let longest = lengths
        .iter()
        .max()
        .ok_or_else(|| PACKET_FLITS.error("the list is empty", "give a length"))?;
    context.network.check_packet(*longest).map_err(|error| error.about(PACKET_FLITS))?;
    Ok(lengths)
}

/// The distribution over packet lengths, and the mean length.
fn read_weights(
    settings: &mut Settings,
    lengths: &[u32],
) -> Result<(Option<WeightedIndex<f64>>, f64)> {
    if let [length] = lengths {
        return Ok((None, f64::from(*length)));
    }
    let List(weights) = settings.get_or(&PACKET_WEIGHTS, List(vec![1.0; lengths.len()]))?;
    let index = WeightedIndex::new(&weights)
        .ok()
        .filter(|_| weights.len() == lengths.len())
        .ok_or_else(|| {
            let remedy = format!("give {} weights, not all 0", lengths.len());
            PACKET_WEIGHTS.error("the weights do not fit the packet lengths", remedy)
        })?;
    let flits: f64 =
        lengths.iter().zip(&weights).map(|(&length, weight)| f64::from(length) * weight).sum();
    Ok((Some(index), flits / weights.iter().sum::<f64>()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::NetworkSpec;

    #[test]
    fn the_quick_way_draws_the_same_packets() {
        let generator = |arguments| {
            let mut settings = Settings::from_arguments(arguments).unwrap();
            let network = NetworkSpec::from_settings(&mut settings).unwrap();
            Generator::from_settings(&mut settings, Context { network: &network, seed: 1 }).unwrap()
        };
        let plain = generator("topology.size=5x3 workload.load=0.3");
        let (even, mut streams) = (plain.even().unwrap(), [plain.streams(7), plain.streams(7)]);
        for node in (0..15).cycle().take(3000) {
            let [one, other] = streams.each_mut().map(|it| &mut it[node as usize]);
            assert_eq!(even.next(node, one), plain.next(node, other));
        }
        for arguments in [
            "workload.pattern=tornado",
            "workload.packet_flits=1,5",
            "workload.injection=on-off",
            "topology.failed_routers=9",
        ] {
            assert!(generator(arguments).even().is_none(), "{arguments}");
        }
    }
}
