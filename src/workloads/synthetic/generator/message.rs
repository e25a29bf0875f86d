//! Messages that are given in bytes and cut into packets, each with its envelope.

use rustc_hash::FxHashMap;

use crate::Result;
use crate::link::FLIT_BITS;
use crate::network::{Delivery, NetworkSpec};
use crate::router::MOST_FLITS;
use crate::settings::Settings;
use crate::units::NodeId;
use crate::workloads::Outcome;

const MOST_PACKETS: u32 = 1 << 16;

crate::keys! {
    /// The payload of each `synthetic` message in bytes, in place of `workload.packet_flits`. It needs
    /// `link.flit_bits`.
    pub(crate) MESSAGE_BYTES: u32 = "workload.message_bytes", range 1..=1 << 30;
    /// With `workload.message_bytes`, the most payload in one packet. Unless given, it is the whole
    /// message, or as much as fits a buffer where a packet must.
    PACKET_BYTES: u32 = "workload.packet_bytes", range 1..=1 << 30;
    /// With `workload.message_bytes`, the flits of header and trailer that each packet adds.
    ENVELOPE_FLITS: u32 = "workload.envelope_flits", default "1", range 0..=1024;
}

/// The packets that every message is cut into.
#[derive(Debug, Clone, Copy)]
pub struct Message {
    pub packets: u32,
    full_flits: u32,
    last_flits: u32,
    payload_flits: f64,
}

impl Message {
    /// Absent unless messages are given in bytes.
    pub fn from_settings(settings: &mut Settings, network: &NetworkSpec) -> Result<Option<Self>> {
        let Some(message_bytes) = settings.optional(&MESSAGE_BYTES)? else { return Ok(None) };
        let flit_bits = u64::from(settings.get(&FLIT_BITS)?);
        let envelope_flits = settings.get(&ENVELOPE_FLITS)?;
        let room_bytes =
            u64::from(network.most_packet_flits().saturating_sub(envelope_flits)) * flit_bits / 8;
        let packet_bytes =
            settings.get_or(&PACKET_BYTES, room_bytes.clamp(1, message_bytes.into()) as u32)?;
        let packets = message_bytes.div_ceil(packet_bytes);
        if packets > MOST_PACKETS {
            let cause =
                format!("a message would be {packets} packets, and the limit is {MOST_PACKETS}");
            return Err(MESSAGE_BYTES.error(cause, format!("lower it, or raise {PACKET_BYTES}")));
        }
        let flits = |bytes: u32| {
            (8 * u64::from(bytes)).div_ceil(flit_bits).min(MOST_FLITS.into()) as u32
                + envelope_flits
        };
        let full_flits = flits(packet_bytes.min(message_bytes));
        network.check_packet(full_flits).map_err(|error| error.about(PACKET_BYTES))?;
        let last_flits = flits(message_bytes - (packets - 1) * packet_bytes);
        Ok(Some(Self {
            packets,
            full_flits,
            last_flits,
            payload_flits: 8.0 * f64::from(message_bytes) / flit_bits as f64,
        }))
    }

    /// The length of the packet that has so many others after it.
    pub fn packet_flits(&self, packets_after: u32) -> u32 {
        if packets_after == 0 { self.last_flits } else { self.full_flits }
    }

    /// The flits of all its packets.
    pub fn flits(&self) -> f64 {
        f64::from(self.packets - 1) * f64::from(self.full_flits) + f64::from(self.last_flits)
    }

    pub fn payload_share(&self) -> f64 {
        self.payload_flits / self.flits()
    }
}

/// Puts messages together again, and times them from creation until the last packet is in.
#[derive(Debug, Default)]
pub struct Reassembly {
    /// By source and creation cycle, the packets that have arrived.
    partial: FxHashMap<(NodeId, u64), u32>,
    messages: u64,
    latency_cycles: u128,
}

impl Reassembly {
    pub fn add(&mut self, packet: &Delivery, message: &Message) {
        let key = (packet.offer.source, packet.offer.created);
        let arrived = self.partial.entry(key).or_default();
        *arrived += 1;
        if *arrived == message.packets {
            self.partial.remove(&key);
            self.messages += 1;
            self.latency_cycles += u128::from(packet.latency());
        }
    }

    pub fn start_measuring(&mut self) {
        (self.messages, self.latency_cycles) = (0, 0);
    }

    pub fn outcome(&self) -> Outcome {
        let mut outcome = Outcome::default();
        if self.messages > 0 {
            let mean = self.latency_cycles as f64 / self.messages as f64;
            outcome.figures.insert("mean_message_latency".into(), mean.into());
            outcome.summary.push(("whole message".into(), format!("{mean:.2} cycles on average")));
        }
        outcome
    }
}
