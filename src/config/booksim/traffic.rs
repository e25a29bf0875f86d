//! BookSim's traffic: classes, reads and writes, injection processes and batches.

use toml::{Table, Value};

use super::gaps::{Effect, Stream};
use super::import::Import;
use super::lanes::{Lane, MessageClasses};
use super::pattern::{self, Part};
use super::syntax;
use crate::router::MOST_FLITS;
use crate::workloads::KIND;

const MOST_CLASSES: u32 = 128;
const MOST_RATE: f64 = 1000.0;
/// A BookSim node learns of a delivery after its turn to send in that cycle.
const RESPONSE_CYCLES: u32 = 1;

/// One class's packets, or its reads or its writes.
struct Flow {
    class: usize,
    /// Packets that a node creates per cycle.
    rate: f64,
    mean_flits: f64,
    /// Each length in flits, a reply's included, and how many of it there are to a packet.
    lengths: Vec<(u32, f64)>,
    parts: Vec<Part>,
    lanes: Vec<Lane>,
    reply_lane: Option<Lane>,
}

/// One traffic class of a configuration.
#[derive(Clone, Copy)]
struct Class {
    index: usize,
    count: usize,
    is_batch: bool,
}

pub fn translate(import: &mut Import<'_>) {
    let sim_type = import.text("sim_type");
    if !["latency", "throughput", "batch"].contains(&sim_type.as_str()) {
        import.refuse("sim_type", "BookSim 2 has only latency, throughput and batch");
    }
    import.need_default("include_queuing", "a latency without the wait at the source");
    if let Some(seed) = pattern::seed(import, "seed") {
        import.put("seed", "run.seed", seed);
    }
    let (count, is_batch) =
        (import.whole("classes", 1..=MOST_CLASSES) as usize, sim_type == "batch");
    let flows: Vec<_> =
        (0..count).flat_map(|index| Class { index, count, is_batch }.flows(import)).collect();
    let lanes = flows.iter().flat_map(|flow| flow.lanes.iter().chain(&flow.reply_lane));
    let classes = MessageClasses::translate(import, lanes.cloned().collect());
    let has_replies = flows.iter().any(|flow| flow.reply_lane.is_some());

    if is_batch {
        batch(import, has_replies);
    } else {
        let load = tidy(flows.iter().map(|flow| flow.rate * flow.mean_flits).sum());
        import.put("injection_rate", "workload.load", load);
        if flows.len() > 1 || has_replies || classes.count() > 1 || load > 1.0 {
            import.put("injection_rate", "workload.kind", "mixed");
        }
    }
    if has_replies {
        import.put("use_read_write", "workload.response_cycles", RESPONSE_CYCLES);
    }
    let is_mixed = import.overriding_name(&KIND).map_or(!is_batch, |kind| kind == "mixed");
    put_flows(import, &flows, &classes, count > 1 && is_mixed);
    note_unlike_replies(import, count, &flows);
    import.gaps.streams = streams(&flows);
    if count > 1 && is_batch && import.gaps.streams.iter().any(|stream| stream.flits > 1.0) {
        let rule = "BookSim's nodes send the classes of a batch in turn flit by flit";
        import.limit_load("classes", "workload.kind", rule, Effect::AtAnyLoad);
    }
}

/// The flows' packets at a load of 1. Flows that are all silent have equal shares of a sweep's load.
fn streams(flows: &[Flow]) -> Vec<Stream> {
    let is_silent = flows.iter().all(|flow| flow.rate == 0.0);
    let rate = |flow: &Flow| if is_silent { 1.0 } else { flow.rate };
    let load: f64 = flows.iter().map(|flow| rate(flow) * flow.mean_flits).sum();
    let lengths = flows.iter().flat_map(|flow| flow.lengths.iter().map(move |it| (flow, it)));
    let streams = lengths.map(|(flow, &(flits, count))| Stream {
        rate: rate(flow) * count / load,
        flits: flits.into(),
    });
    streams.filter(|stream| stream.rate > 0.0).collect()
}

fn batch(import: &mut Import<'_>, has_replies: bool) {
    import.put("sim_type", "workload.kind", "packet-batch");
    import.copy("batch_size", "workload.batch_packets");
    import.copy("batch_count", "workload.batches");
    if has_replies {
        import.put("use_read_write", "workload.batch_counts_replies", true);
    }
    if import.whole_if_set("max_outstanding_requests").is_some_and(|most| most > 0) {
        import.copy("max_outstanding_requests", "workload.batch_window");
        import.put("max_outstanding_requests", "workload.response_cycles", RESPONSE_CYCLES);
    }
}

/// What all flows agree on goes under `[workload]`, where an argument can override it.
fn put_flows(import: &mut Import<'_>, flows: &[Flow], classes: &MessageClasses, has_senders: bool) {
    let is_shared = |part: &&Part| {
        part.name != "reply_flits" && flows.iter().all(|flow| flow.parts.contains(part))
    };
    for Part { key, name, value } in flows[0].parts.iter().filter(is_shared) {
        import.put(key, &format!("workload.{name}"), value.clone());
    }
    let is_silent = flows.iter().all(|flow| flow.rate == 0.0);
    let table = |flow: &Flow| {
        let own = flow.parts.iter().filter(|part| !is_shared(part));
        let mut table: Table = own.map(|part| (part.name.to_owned(), part.value.clone())).collect();
        if flows.len() > 1 && !is_silent {
            table.insert("share".into(), tidy(flow.rate).into());
        }
        if has_senders {
            table.insert("sender".into(), (flow.class as u32).into());
        }
        if classes.count() > 1 {
            let own: Vec<_> = flow.lanes.iter().map(|lane| classes.of(lane)).collect();
            table.insert("class".into(), own.into());
            table.extend(
                flow.reply_lane.iter().map(|it| ("reply_class".into(), classes.of(it).into())),
            );
        }
        table
    };
    let tables: Vec<_> = flows.iter().map(table).collect();
    if tables.len() > 1 || !tables[0].is_empty() {
        import.put("traffic", "workload.flows", tables);
    }
}

fn note_unlike_replies(import: &mut Import<'_>, count: usize, flows: &[Flow]) {
    let replying: Vec<_> = flows.iter().filter(|flow| flow.reply_lane.is_some()).collect();
    for key in ["read_reply_size", "write_reply_size"]
        .into_iter()
        .filter(|_| count > 1 && !replying.is_empty())
    {
        let sizes = import.per_class(key, count);
        if replying.windows(2).any(|pair| sizes[pair[0].class] != sizes[pair[1].class]) {
            let cause = "in BookSim any class may send a reply, at its own length";
            import.note(key, format!("{cause}; here the request's class sets the length"));
        }
    }
}

/// Drops the noise that arithmetic leaves in the last digits.
fn tidy(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}

impl Class {
    fn text(self, import: &mut Import<'_>, key: &str) -> String {
        import.per_class(key, self.count).swap_remove(self.index)
    }

    fn number(self, import: &mut Import<'_>, key: &str, most: f64) -> f64 {
        let text = self.text(import, key);
        import.number_in(key, &text, 0.0..=most)
    }

    fn flows(self, import: &mut Import<'_>) -> Vec<Flow> {
        let (mut flows, nominal_flits) = match self.number(import, "use_read_write", 1.0) > 0.0 {
            true => self.reads_and_writes(import),
            false => self.one_way(import),
        };
        let traffic = self.text(import, "traffic");
        let mut parts = pattern::translate(import, &traffic);
        let mut rate = 1.0;
        if !self.is_batch {
            rate = self.number(import, "injection_rate", MOST_RATE);
            if import.flag("injection_rate_uses_flits") {
                rate /= nominal_flits;
            }
            parts.extend(self.injection(import, rate));
        }
        for flow in &mut flows {
            flow.rate *= rate;
            flow.parts.extend(parts.iter().cloned());
        }
        flows
    }

    /// The flows at one packet a cycle in all, and the length by which a rate in flits is divided.
    fn one_way(self, import: &mut Import<'_>) -> (Vec<Flow>, f64) {
        let text = self.text(import, "packet_size");
        let length = |text| import.whole_in("packet_size", text, 1..=MOST_FLITS);
        let lengths: Vec<_> = syntax::items(&text).into_iter().map(length).collect();
        let mut parts = vec![Part::new("packet_size", "packet_flits", lengths[0])];
        let mut weights = vec![1];
        if lengths.len() > 1 {
            let text = self.text(import, "packet_size_rate");
            weights = pattern::weights_for(import, "packet_size_rate", &text, lengths.len());
            parts[0].value = lengths.clone().into();
            parts.push(Part::new("packet_size_rate", "packet_weights", weights.clone()));
        }
        let total = weights.iter().copied().map(f64::from).sum::<f64>().max(1.0);
        let shares = weights.into_iter().map(|weight| f64::from(weight) / total);
        let lengths: Vec<_> = lengths.into_iter().zip(shares).collect();
        let flits = lengths.iter().map(|&(flits, share)| f64::from(flits) * share);
        let (class, mean_flits, lanes) =
            (self.index, flits.sum::<f64>().max(1.0), Lane::all(import));
        let flow = Flow { class, rate: 1.0, mean_flits, lengths, parts, lanes, reply_lane: None };
        (vec![flow], mean_flits)
    }

    /// As [`one_way`](Self::one_way).
    fn reads_and_writes(self, import: &mut Import<'_>) -> (Vec<Flow>, f64) {
        // A batch has as many writes as reads, whatever the file says.
        let writes = if self.is_batch { 0.5 } else { self.number(import, "write_fraction", 1.0) };
        let types = [
            (1.0 - writes, "read", ["read_request_size", "read_reply_size"]),
            (writes, "write", ["write_request_size", "write_reply_size"]),
        ];
        let (mut flows, mut all_flits) = (Vec::new(), 0);
        for (rate, name, keys) in types {
            let [request, reply] = keys.map(|key| {
                let text = self.text(import, key);
                import.whole_in(key, &text, 1..=MOST_FLITS)
            });
            all_flits += request + reply;
            if rate > 0.0 {
                let mut lane = |role| Lane::of_type(import, &format!("{name}_{role}"));
                flows.push(Flow {
                    class: self.index,
                    rate,
                    mean_flits: request.into(),
                    lengths: vec![(request, 1.0), (reply, 1.0)],
                    parts: vec![
                        Part::new(keys[0], "packet_flits", request),
                        Part::new(keys[1], "reply_flits", reply),
                    ],
                    lanes: vec![lane("request")],
                    reply_lane: Some(lane("reply")),
                });
            }
        }
        (flows, (all_flits / 2).into())
    }

    /// The settings for the injection process, at `rate` packets per cycle.
    fn injection(self, import: &mut Import<'_>, rate: f64) -> Vec<Part> {
        const KEY: &str = "injection_process";
        let text = self.text(import, KEY);
        let (name, parameters) = syntax::call(&text);
        if name != "on_off" {
            if name != "bernoulli" {
                import.refuse(KEY, "BookSim 2 has only bernoulli and on_off");
            }
            return Vec::new();
        }
        let keys = [(0, "burst_alpha"), (1, "burst_beta"), (2, "burst_r1")];
        let chances = keys.map(|(index, key)| {
            let (key, text) = match parameters.get(index) {
                Some(&text) => (KEY, text.to_owned()),
                None => (key, import.text(key)),
            };
            Some(import.number_in(key, &text, -1e9..=1.0)).filter(|&chance| chance >= 0.0)
        });
        let (turn_on, turn_off) = match chances {
            [Some(turn_on), Some(turn_off), None] => (turn_on, turn_off),
            [None, Some(turn_off), Some(peak)] => (turn_off * rate / (peak - rate), turn_off),
            [Some(turn_on), None, Some(peak)] => (turn_on, turn_on * (peak - rate) / rate),
            _ => (0.0, 0.0),
        };
        if ![turn_on, turn_off].iter().all(|&chance| chance > 0.0 && chance <= 1.0) {
            let remedy = "give two of burst_alpha, burst_beta and burst_r1, and -1 for the third";
            import.refuse(KEY, format!("no bursts fit these parameters and this rate; {remedy}"));
        }
        vec![
            Part::new(KEY, "injection", "on-off"),
            Part::new("burst_beta", "on_cycles", Value::from(tidy(1.0 / turn_off))),
            Part::new("burst_alpha", "off_cycles", Value::from(tidy(1.0 / turn_on))),
        ]
    }
}
