//! Several kinds of synthetic packet side by side, each with its own pattern, lengths and replies.

use serde::Deserialize;
use serde_json::json;
use toml::{Table, Value};

use super::{Generator, LOAD, NodeStream};
use crate::Result;
use crate::link::MOST_DELAY_CYCLES;
use crate::network::spec::QUEUE_PACKETS;
use crate::network::{Offer, Role};
use crate::random::Seed;
use crate::router::MOST_FLITS;
use crate::settings::{Key, KeyInfo, List, Origin, Settings, Typed};
use crate::units::Cycle;
use crate::workloads::Context;

const MOST_FLOWS: usize = 256;
/// Each flow keeps a random stream for each node.
const MOST_STREAMS: u64 = 1 << 26;

crate::keys! {
    /// The flows of `mixed` or `packet-batch` traffic, as a list of tables. Each may have `share`
    /// (of the packets), `class` (a message class, or a list to draw from), `reply_flits`,
    /// `reply_class`, `sender` (in `mixed` traffic, which of a node's senders has it), and its own
    /// value for any setting of the pattern, lengths or injection.
    FLOWS: Vec<FlowTable> = "workload.flows";
    /// Cycles that a node of `mixed` or `packet-batch` traffic takes to act on a delivery. They
    /// count in the latency of a reply.
    RESPONSE_CYCLES: u32 = "workload.response_cycles", default "0", range 0..=MOST_DELAY_CYCLES;
}

#[derive(Default, Deserialize)]
struct FlowTable {
    share: Option<f64>,
    class: Option<List<u8>>,
    reply_flits: Option<u32>,
    reply_class: Option<u8>,
    sender: Option<u8>,
    #[serde(flatten)]
    overrides: Table,
}

impl Typed for FlowTable {
    fn schema(key: &KeyInfo) -> serde_json::Value {
        let mut keys = json!({
            "share": f64::schema(key),
            "class": List::<u8>::schema(key),
            "reply_flits": u32::schema(key),
            "reply_class": u8::schema(key),
            "sender": u8::schema(key),
        });
        for name in super::keys().map(|key| key.name).filter(|&name| name != LOAD.info.name) {
            keys[name.trim_start_matches("workload.")] =
                json!({"$ref": format!("#/definitions/{name}")});
        }
        json!({"type": "object", "properties": keys, "additionalProperties": false})
    }
}

#[derive(Debug, Clone)]
pub(super) struct Flow {
    /// Its packets, at load 0.
    pub generator: Generator,
    /// Its fraction of all packets but replies.
    pub share: f64,
    pub sender: u8,
    classes: Vec<u8>,
    /// The length and class of the reply to each packet.
    reply: Option<(u32, u8)>,
}

/// At least one flow. A packet's id tells its flow, and whether it is a reply.
#[derive(Debug, Clone)]
pub(super) struct Flows {
    pub list: Vec<Flow>,
}

impl Flows {
    /// Reads the flows. Where `is_timed` is false the injection process is not read.
    pub fn from_settings(
        settings: &mut Settings,
        context: Context<'_>,
        is_timed: bool,
    ) -> Result<Self> {
        let tables = settings.optional(&FLOWS)?.unwrap_or_else(|| vec![FlowTable::default()]);
        let most =
            MOST_FLOWS.min((MOST_STREAMS / u64::from(context.network.topology.nodes())) as usize);
        if !(1..=most).contains(&tables.len()) {
            let cause = format!("there are {} flows", tables.len());
            return Err(FLOWS.error(cause, format!("list from 1 to {most}")));
        }
        if let Some(sender) = tables.iter().filter_map(|table| table.sender).max() {
            if !is_timed {
                return Err(FLOWS.error("a node has one sender for a batch", "remove `sender`"));
            } else if usize::from(sender) >= tables.len() {
                let cause = format!("sender {sender} makes more senders than there are flows");
                return Err(FLOWS.error(cause, "number the senders from 0"));
            }
        }
        let unread = settings.clone();
        let read = |(number, table): (u32, FlowTable)| {
            let generator = read_generator(settings, &unread, &table.overrides, context, is_timed);
            generator.and_then(|it| Flow::new(it, &table, context)).map_err(|error| {
                let leaf = error.unplaced_setting().and_then(|it| it.strip_prefix("workload."));
                let is_own =
                    leaf.is_some_and(|it| it == "flows" || table.overrides.contains_key(it));
                match unread.origin(&FLOWS).filter(|_| is_own) {
                    Some(origin) => error.at(format_args!("{origin}: flow {number}")),
                    None => error,
                }
            })
        };
        let mut list: Vec<_> = (1..).zip(tables).map(read).collect::<Result<_>>()?;
        let total: f64 = list.iter().map(|flow| flow.share).sum();
        if total == 0.0 {
            return Err(FLOWS.error("every share is 0", "give a flow a share"));
        }
        list.iter_mut().for_each(|flow| flow.share /= total);
        let flows = Self { list };
        if flows.has_replies() && context.network.endpoint.queue_packets.is_some() {
            let cause = "these nodes send one packet at a time, so a request could block a reply";
            return Err(QUEUE_PACKETS.error(cause, "leave it out, or use `request-reply` traffic"));
        }
        Ok(flows)
    }

    /// Reads `workload.response_cycles` if replies or a window make nodes wait for deliveries.
    pub fn response_cycles(&self, settings: &mut Settings, has_window: bool) -> Result<Cycle> {
        Ok(if has_window || self.has_replies() {
            settings.get(&RESPONSE_CYCLES)?.into()
        } else {
            0
        })
    }

    pub fn has_replies(&self) -> bool {
        self.list.iter().any(|flow| flow.reply.is_some())
    }

    pub fn last_sender(&self) -> u8 {
        self.list.iter().map(|flow| flow.sender).max().unwrap_or(0)
    }

    /// By sender, whether it sends replies. It does if any of its own flows calls for them.
    pub fn replying_senders(&self) -> Vec<bool> {
        let replies = |sender| self.list.iter().any(|it| it.sender == sender && it.reply.is_some());
        (0..=self.last_sender()).map(replies).collect()
    }

    /// The mean length of the packets that are not replies.
    pub fn mean_flits(&self) -> f64 {
        self.list.iter().map(|flow| flow.share * flow.generator.mean_flits()).sum()
    }

    /// Every node's stream for one flow.
    pub fn streams(&self, flow: usize, seed: u64) -> Vec<NodeStream> {
        let own_seed = Seed::new(seed, "flows").child(flow as u64).below(u64::MAX);
        self.list[flow].generator.streams(own_seed)
    }

    /// Marks a generator's packet as one of a flow.
    #[inline]
    pub fn label(&self, flow: usize, offer: Offer, chance: Seed) -> Offer {
        let &Flow { ref classes, reply, sender, .. } = &self.list[flow];
        let id = 2 * (offer.id * self.list.len() as u64 + flow as u64);
        let class = classes[chance.child(id).below(classes.len() as u64) as usize];
        Offer { id, class, sender, role: reply.map_or(Role::OneWay, |_| Role::Request), ..offer }
    }

    #[inline]
    pub fn flow_of(&self, packet: &Offer) -> usize {
        (packet.id / 2 % self.list.len() as u64) as usize
    }

    /// The reply that a packet calls for, if any.
    #[inline]
    pub fn reply_to(&self, packet: &Offer, created: Cycle) -> Option<Offer> {
        let reply = self.list[self.flow_of(packet)].reply;
        let (flits, class) = reply.filter(|_| packet.role == Role::Request)?;
        let (id, source, destination) = (packet.id + 1, packet.destination, packet.source);
        Some(Offer { id, created, source, destination, flits, class, role: Role::Reply, ..*packet })
    }
}

impl Flow {
    fn new(generator: Generator, table: &FlowTable, context: Context<'_>) -> Result<Self> {
        let count = context.network.router.classes.count;
        let classes = table.class.clone().map_or(vec![0], |List(classes)| classes);
        let reply_class = table.reply_class.unwrap_or((count - 1) as u8);
        let share = table.share.unwrap_or(1.0);
        let refuse = |cause: &str, remedy: String| Err(FLOWS.error(cause, remedy));
        if classes.is_empty()
            || classes.iter().chain([&reply_class]).any(|&it| u32::from(it) >= count)
        {
            let remedy = format!("give classes from 0 to {}, or raise router.classes", count - 1);
            return refuse("there is no such message class", remedy);
        } else if !(0.0..=1e12).contains(&share) {
            return refuse("`share` is out of range", "give one from 0 to 1e12".to_owned());
        } else if table.reply_flits.is_some_and(|flits| !(1..=MOST_FLITS).contains(&flits)) {
            return refuse("`reply_flits` is out of range", format!("give 1 to {MOST_FLITS}"));
        } else if table.reply_flits.is_none() && table.reply_class.is_some() {
            return refuse("`reply_class` has no effect", "give `reply_flits` too".to_owned());
        }
        if let Some(flits) = table.reply_flits {
            context.network.check_packet(flits).map_err(|error| error.about(FLOWS))?;
        }
        let reply = table.reply_flits.map(|flits| (flits, reply_class));
        Ok(Self { generator, share, sender: table.sender.unwrap_or(0), classes, reply })
    }
}

/// Reads a generator from `[workload]` as one flow overrides it, and counts what the flow
/// inherited as used in `settings`.
fn read_generator(
    settings: &mut Settings,
    unread: &Settings,
    overrides: &Table,
    context: Context<'_>,
    is_timed: bool,
) -> Result<Generator> {
    let mut fixed = Table::from_iter([("load".to_owned(), 0.into())]);
    if !is_timed {
        fixed.insert("injection".to_owned(), "bernoulli".into());
    }
    let mut own = unread.clone();
    for (leaf, value) in overrides.iter().chain(&fixed) {
        own.set(&format!("workload.{leaf}"), value.clone(), Origin::Argument(leaf.clone()));
    }
    let generator = Generator::from_settings(&mut own, context)?;
    let resolved = own.resolved();
    let used = || {
        let keys = super::keys().filter_map(|key| Some((key, key.name.strip_prefix("workload.")?)));
        keys.filter(|(_, leaf)| {
            resolved["workload"].get(leaf).is_some() && !fixed.contains_key(*leaf)
        })
    };
    if let Some(idle) = overrides.keys().find(|name| used().all(|(_, leaf)| leaf != *name)) {
        let remedy = format!("remove it; a flow has a `share` of the packets that {LOAD} sets");
        return Err(FLOWS.error(format!("`{idle}` has no effect in this flow"), remedy));
    }
    for (key, _) in used().filter(|(_, leaf)| !overrides.contains_key(*leaf)) {
        settings.optional(&Key::<Value>::new(key.clone()))?;
    }
    Ok(generator)
}
