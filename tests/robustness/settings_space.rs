//! Random configurations from the catalogue of settings, so that a new one is covered unasked.
//!
//! Nearly every blind mix of settings is refused. A case therefore grows a setting at a time, and
//! keeps those that leave it valid.

use std::collections::BTreeMap;
use std::path::Path;

use flitsim::settings::KeyInfo;
use flitsim::study::{Scenario, catalogue};
use flitsim::topology::Topology;
use flitsim::workloads::synthetic::PATTERNS;
use flitsim::{Settings, routing, topology, workloads};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::exercise::{assert_clear, exercise};
use super::{READERS, Random, SAMPLES, for_seeds};
use crate::common::folder_with;
use crate::traces::netrace;

const MOST_NODES_OR_ROUTERS: u32 = 80;
/// Settings whose upper end asks for more work than a test has time for. So do those of a topology.
const SIZES: [&str; 9] = [
    "run.warmup_cycles",
    "run.measure_cycles",
    "run.first_frame",
    "workload.tasks",
    "workload.processes",
    "workload.degree",
    "workload.grid",
    "workload.intermediate_results",
    "workload.distance_bound",
];
/// Values of every type and of none.
const ODD: [&str; 20] = [
    "true",
    "false",
    "0",
    "1",
    "2",
    "3",
    "0.5",
    "-1",
    "",
    "[]",
    "1,2",
    "[0,0]",
    "[[0,1]]",
    "2x2",
    "0x0",
    "nan",
    "1e30",
    "4294967296",
    "9223372036854775807",
    "é",
];
/// Values that neither a setting's range nor its description suggests.
const EXAMPLES: [(&str, &[&str]); 11] = [
    ("topology.size", &["1x1", "2x2", "3x3", "4x4", "1x5", "2x3x2", "2x2x2x2"]),
    ("topology.failed_links", &["0-1", "[[0,1],[2,3]]"]),
    ("topology.random_failed_links", &["0.1"]),
    ("routing.forbidden_turns", &["+y-x,-y-x", "+x+y"]),
    ("routing.vc_sets", &["[[0],[1]]", "[[0,1],[1]]"]),
    ("workload.packet_flits", &["1,9"]),
    ("workload.packet_weights", &["1,2"]),
    ("workload.pattern_grid", &["2x2", "4x4", "8x8"]),
    ("workload.edges", &["[[0,1,2],[1,2,0.5]]", "[[0,1],[1,2],[2,0]]"]),
    (
        "workload.flows",
        &["[{share=1},{share=2,packet_flits=1,reply_flits=3}]", "[{class=1}]", "[{},{sender=1}]"],
    ),
    ("run.measure", &["all,flows,frames"]),
];

/// Configurations in which settings have an effect. The network is a 2×2 mesh unless one is given.
const CONTEXTS: [&str; 39] = [
    "router.vcs=4",
    "router.route_cycles=2 router.speculative=true",
    "topology.kind=torus topology.size=3x3 router.vcs=4 routing.algorithm=adaptive",
    "topology.kind=hypercube topology.dimensions=2",
    "topology.kind=bus topology.size=4",
    "topology.kind=fat-tree topology.levels=2",
    "topology.kind=omega topology.stages=3",
    "topology.kind=dragonfly topology.nodes_per_router=1 router.vcs=4",
    "topology.kind=fat-hypercube topology.processors=16",
    "topology.size=4x4 topology.tile_side=1 workload.tile_side=1 workload.tiles_per_row=4 workload.pattern=tornado",
    "topology.kind=hyperx topology.size=3x3 router.vcs=4 routing.algorithm=row-column routing.detour=adaptive",
    "routing.algorithm=row-column",
    "router.vcs=4 routing.algorithm=restricted-vcs routing.vc_rule=destination",
    "routing.algorithm=turn-model routing.forbidden_turns=+y-x,-y-x",
    "routing.algorithm=up-down",
    "routing.algorithm=shortest-path",
    "routing.mechanism=source router.classes=2 router.allocator=islip link.flow_control=on-off",
    "link.flit_bits=8 workload.message_bytes=4 run.measure=all,frames topology.random_failed_links=1",
    "workload.injection=on-off workload.packet_flits=1,9 workload.pattern=hot-spot",
    "workload.pattern=locality",
    "workload.pattern=random-permutation",
    "workload.pattern=background workload.excluded_nodes=0",
    "workload.pattern=next-group workload.group_nodes=2",
    "topology.size=8x8",
    "workload.kind=request-reply",
    "workload.kind=packet-batch workload.flows=[{reply_flits=2}]",
    "workload.kind=mixed workload.flows=[{share=1}]",
    "workload.kind=ghs workload.graph=random workload.handler_cycles=1",
    "workload.kind=hybrid-bfs workload.graph=line workload.processes=1",
    "workload.kind=floodmax",
    "workload.kind=global-sum workload.graph=line workload.processes=1",
    "workload.kind=load-sharing workload.placement=reservation workload.information=smoothed workload.migrate=running",
    "workload.kind=load-sharing",
    "workload.kind=batch-balancing workload.balancer=central",
    "workload.kind=batch-balancing workload.balancer=gradient",
    "workload.kind=task-farm workload.manager=polling",
    "workload.kind=all-reduce",
    "workload.kind=halo",
    "topology.size=8x8 workload.kind=trace workload.file=recorded.tra",
];

/// The names of the entries of the registry that a setting picks from.
fn registry(key: &str) -> Vec<&'static str> {
    match key {
        "topology.kind" => topology::families().map(|it| it.name()).collect(),
        "routing.algorithm" => routing::algorithms().map(|it| it.name()).collect(),
        "workload.kind" => workloads::kinds().map(|it| it.name()).collect(),
        "workload.pattern" => PATTERNS.iter().map(|it| it.name()).collect(),
        _ => Vec::new(),
    }
}

/// Values that may suit a setting.
fn likely_values(key: &KeyInfo, folder: &Path) -> Vec<String> {
    let mut values: Vec<_> = registry(key.name).into_iter().map(str::to_owned).collect();
    if let Some(range) = &key.range {
        let (low, high) = (*range.start(), *range.end());
        let near = [low, low + 1.0, low * 2.0, low * 4.0, 0.05, 0.3, 1.0, 2.0, 3.0, 4.0, 5.0];
        let is_size = SIZES.contains(&key.name) || key.name.starts_with("topology.");
        let far = [8.0, 12.0, 64.0, high].into_iter().filter(|_| !is_size);
        let is_fit =
            |it: &f64| range.contains(it) && (it.fract() == 0.0 || high <= 1.0 || *it == low);
        values.extend(near.into_iter().chain(far).filter(is_fit).map(|it| it.to_string()));
    } else if key.name.ends_with("file") || key.doc.contains("CSV file") {
        values.extend(SAMPLES.map(|(name, _)| folder.join(name).display().to_string()));
    }
    if key.range.is_none() && registry(key.name).is_empty() {
        let quoted = key.doc.split('`').skip(1).step_by(2);
        values.extend(quoted.filter(|it| !it.contains(['.', ' '])).map(str::to_owned));
        let plain = if key.doc.contains("hether") { &ODD[..2] } else { &ODD[2..6] };
        values.extend(plain.iter().map(|&it| it.to_owned()));
    }
    let examples = EXAMPLES.iter().filter(|(name, _)| *name == key.name);
    values.extend(examples.flat_map(|(_, values)| *values).map(|&it| it.to_owned()));
    values
}

type Given = BTreeMap<&'static str, String>;

fn settings_of(given: &Given) -> Settings {
    given.iter().fold(Settings::default(), |settings, (key, value)| settings.with(key, value))
}

struct Case<'a> {
    values: &'a BTreeMap<&'static str, Vec<String>>,
    random: &'a mut Random,
    input: &'a mut String,
    given: Given,
    /// The settings that have an effect.
    used: Vec<&'static str>,
}

impl Case<'_> {
    fn describe(&mut self, given: &Given) {
        *self.input = given.iter().map(|(key, value)| format!("'{key}={value}' ")).collect();
    }

    fn value_for(&mut self, key: &str) -> String {
        let is_work = SIZES.contains(&key);
        match self.random.random_ratio(1, 10) {
            true => (*ODD[..if is_work { 17 } else { 20 }].choose(self.random).unwrap()).to_owned(),
            false => self.values[key].choose(self.random).unwrap().clone(),
        }
    }

    /// Adds a setting if it is accepted, perhaps with others that its refusal names.
    fn add(&mut self, key: &'static str, value: String) {
        let mut given = self.given.clone();
        given.insert(key, value);
        for _ in 0..4 {
            self.describe(&given);
            let settings = settings_of(&given);
            let is_large = |it: Topology| it.nodes().max(it.routers()) > MOST_NODES_OR_ROUTERS;
            if key.starts_with("topology.")
                && Topology::from_settings(&mut settings.clone()).is_ok_and(is_large)
            {
                return;
            }
            let error = match Scenario::new(&settings) {
                Ok(scenario) => {
                    let is_used = |name: &&str| {
                        let (section, leaf) = name.split_once('.').unwrap();
                        scenario.resolved.get(section).is_some_and(|it| it.get(leaf).is_some())
                    };
                    self.used = self.values.keys().copied().filter(is_used).collect();
                    self.given = given;
                    return;
                }
                Err(error) => error,
            };
            assert_clear(&error);
            let text = error.to_string();
            let is_named =
                |name: &&str| *name != key && text.contains(name) && !name.ends_with(".kind");
            let named: Vec<_> = self.values.keys().copied().filter(is_named).collect();
            let Some(&other) = named.choose(self.random) else { return };
            given.insert(other, self.value_for(other));
        }
    }

    fn add_any(&mut self, keys: &[&'static str], count: usize) {
        for _ in 0..count {
            let key = *keys.choose(self.random).unwrap();
            let value = self.value_for(key);
            self.add(key, value);
        }
    }
}

/// For every setting and every entry of a registry, a valid configuration that gives it. Each is
/// exercised.
fn starts(values: &BTreeMap<&'static str, Vec<String>>, folder: &Path) -> Vec<Given> {
    let parse = |context: &'static str| -> Given {
        let pairs = context.split_whitespace().map(|it| it.split_once('=').unwrap());
        let placed = |value: &str| Some(folder.join(value)).filter(|path| path.is_file());
        pairs
            .map(|(key, it)| (key, placed(it).map_or(it.into(), |it| it.display().to_string())))
            .collect()
    };
    let sized = |mut given: Given| {
        if !given.contains_key("topology.kind") {
            given.entry("topology.size").or_insert_with(|| "2x2".to_owned());
        }
        given
    };
    let contexts: Vec<_> = CONTEXTS.into_iter().chain(READERS).map(parse).map(sized).collect();
    let start = |key: &'static str, values: &[String]| {
        contexts.iter().find_map(|context| {
            for value in values {
                let mut given = context.clone();
                given.insert(key, value.clone());
                match Scenario::new(&settings_of(&given)) {
                    Ok(_) => return Some(given),
                    Err(error) if error.to_string().contains("it has no effect") => break,
                    Err(_) => {}
                }
            }
            None
        })
    };
    let (mut starts, mut missing) = (Vec::new(), Vec::new());
    for (&key, values) in values {
        for values in values.chunks(if registry(key).is_empty() { values.len() } else { 1 }) {
            match start(key, values) {
                Some(given) => starts.push(given),
                None => missing.push(format!("{key}={}", values[0])),
            }
        }
    }
    assert!(missing.is_empty(), "never accepted, so add to CONTEXTS or EXAMPLES: {missing:?}");
    starts.iter().for_each(|given| _ = exercise(&settings_of(given)));
    starts
}

#[test]
fn every_configuration_is_refused_clearly_or_conserves_its_flits() {
    let folder = folder_with(&SAMPLES);
    std::fs::write(folder.path().join("recorded.tra"), netrace::phases()).unwrap();
    let values: BTreeMap<_, _> =
        catalogue().into_iter().map(|key| (key.name, likely_values(key, folder.path()))).collect();
    let keys: Vec<_> = values.keys().copied().collect();
    let section = |name: &str| -> Vec<_> {
        keys.iter().copied().filter(|key| key.starts_with(name)).collect()
    };
    let starts = starts(&values, folder.path());
    let (mut cases, mut balanced) = (0, 0);
    for_seeds(0..150, |random, input| {
        let mut case =
            Case { values: &values, random, input, given: Given::new(), used: keys.clone() };
        case.given = starts.choose(case.random).unwrap().clone();
        case.add_any(&["topology.kind", "topology.size"], 2);
        case.add_any(&section("topology."), 6);
        case.add_any(&["router.vcs", "routing.algorithm", "workload.pattern"], 4);
        let count = case.random.random_range(0..16);
        case.add_any(&keys, count);
        case.add_any(
            &case.used.iter().copied().filter(|it| !it.ends_with(".kind")).collect::<Vec<_>>(),
            count,
        );
        case.add_any(&["run.measure"], 1);
        let given = case.given.clone();
        case.describe(&given);
        // With `--nocapture`, this names a case that hangs.
        println!("{}", case.input);
        cases += 1;
        balanced += u32::from(exercise(&settings_of(&given)));
    });
    assert!(balanced > cases / 2, "only {balanced} of {cases} networks emptied");
}
