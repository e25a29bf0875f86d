//! Times the `flitsim` program, beside its peers if they are given, and prints Markdown tables.
//!
//!     cargo bench --bench compare -- --booksim PATH --cnsim PATH --booksim-files DIR

#[path = "../common/mod.rs"]
mod common;
mod imported;
mod peers;
mod replays;
mod scale;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use flitsim::report::text::TextTable;

use common::{Case, MESH_ROWS, MeshRow, other_networks, random_graph};

/// Long enough that starting the program and building the network hardly count.
const FLIT_HOPS: f64 = 40e6;
/// A tiny network that is nearly idle would take minutes over that many.
const MOST_CYCLES: f64 = 1e7;

/// Whole commands, by the seconds that they take on all cores. They run in a folder with `graph.csv`.
const JOBS: &[(&str, &str)] = &[
    ("automatic sweep of an 8×8 mesh", "sweep --out sweep"),
    ("figures of a million-node torus", "topology topology.kind=torus topology.size=32x32x32x32"),
    ("figures of a million-node mesh", "topology topology.size=1024x1024"),
    (
        "figures of a million-node hypercube",
        "topology topology.kind=hypercube topology.dimensions=20",
    ),
    (
        "figures of a million-node mesh with faults",
        "topology topology.size=1024x1024 topology.random_failed_links=0.05",
    ),
    (
        "channel loads from every route of a 64×64 mesh",
        "topology topology.size=64x64 routing.algorithm=direction-order",
    ),
    ("figures of a 10,000-router graph", "topology topology.kind=graph topology.file=graph.csv"),
    (
        "routing a 32×32 torus round faults",
        "run topology.kind=torus topology.size=32x32 topology.random_failed_links=0.01 workload.load=0.01 run.warmup_cycles=0 run.measure_cycles=10",
    ),
    (
        "routing a 100×100 torus round faults",
        "run topology.kind=torus topology.size=100x100 topology.random_failed_links=0.01 workload.load=0.01 run.warmup_cycles=0 run.measure_cycles=10",
    ),
    ("proof of a 64×64 mesh", "check topology.size=64x64"),
    ("proof of a 16×16×16 torus", "check topology.kind=torus topology.size=16x16x16"),
    ("proof of an adaptive 64×64 mesh", "check topology.size=64x64 routing.algorithm=adaptive"),
    ("proof of a 32×32×32 torus", "check topology.kind=torus topology.size=32x32x32"),
    ("GHS on a 128×128 torus", "run topology.kind=torus topology.size=128x128 workload.kind=ghs"),
    (
        "500,000 tasks on 256 nodes",
        "run topology.size=16x16 workload.kind=load-sharing workload.tasks=500000 workload.service_cycles=20000",
    ),
    (
        "320,000 packets, written as a trace",
        "run workload.load=0.25 run.warmup_cycles=0 run.measure_cycles=100000 --packets packets.csv",
    ),
    (
        "a run of a 64×64 mesh with its report",
        "run topology.size=64x64 workload.load=0.03 run.warmup_cycles=500 run.measure_cycles=1000 --report",
    ),
    ("the contention tables, simulated", "scaling --study contention --simulate"),
];

#[derive(Parser)]
struct Args {
    /// The tables to make; all of them unless given
    tables: Vec<Part>,
    /// BookSim 2's `booksim`
    #[arg(long)]
    booksim: Option<PathBuf>,
    /// CNSim's `ChipletNetworkSim`
    #[arg(long)]
    cnsim: Option<PathBuf>,
    /// A folder of BookSim files with an `expected.csv`, for the `imported` tables
    #[arg(long, value_name = "DIR", required_if_eq("tables", "imported"))]
    booksim_files: Option<PathBuf>,
    /// The program to time
    #[arg(long, default_value = env!("CARGO_BIN_EXE_flitsim"))]
    flitsim: PathBuf,
    /// The programs take turns this many times, and each one's best time counts
    #[arg(long, default_value = "3")]
    rounds: u32,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Meshes,
    Networks,
    Extremes,
    Threads,
    Sizes,
    Measures,
    Jobs,
    Replays,
    Imported,
}

fn main() {
    let args = Args::parse();
    let folder = tempfile::tempdir().unwrap();
    for &part in Part::value_variants()
        .iter()
        .filter(|part| args.tables.is_empty() || args.tables.contains(part))
    {
        let table = match part {
            Part::Meshes => args.meshes(folder.path()),
            Part::Networks => args.networks(folder.path()),
            Part::Extremes => args.extremes(folder.path()),
            Part::Threads => args.threads(folder.path()),
            Part::Sizes => args.sizes(folder.path()),
            Part::Measures => args.measures(folder.path()),
            Part::Jobs => args.jobs(folder.path()),
            Part::Replays => args.replays(folder.path()),
            Part::Imported => {
                let Some(files) = &args.booksim_files else { continue };
                println!("{}", args.imported(files).to_markdown());
                args.large_imports(files)
            }
        };
        println!("{}", table.to_markdown());
    }
}

impl Args {
    /// Runs the program, and returns its wall time and its output.
    fn seconds(&self, arguments: &str, folder: &Path) -> (f64, Vec<u8>) {
        let mut command = Command::new(absolute(&self.flitsim));
        let started = Instant::now();
        let output = command
            .args(arguments.split_whitespace())
            .current_dir(folder)
            .output()
            .expect("flitsim runs");
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        (started.elapsed().as_secs_f64(), output.stdout)
    }

    /// A timer of the whole process, in ns per flit-hop. A short trial run sets its length.
    fn timer<'a>(&'a self, case: &'a Case, folder: &'a Path) -> impl Fn() -> f64 {
        let run = move |cycles: f64| {
            let length = format!("run.warmup_cycles=0 run.measure_cycles={cycles:.0}");
            let (seconds, json) =
                self.seconds(&format!("run {} {length} --json --threads 1", case.settings), folder);
            let result: serde_json::Value = serde_json::from_slice(&json).unwrap();
            (seconds, result["flit_hops"].as_f64().unwrap())
        };
        let cycles = (1000.0 * FLIT_HOPS / run(1000.0).1).min(MOST_CYCLES);
        move || {
            let (seconds, flit_hops) = run(cycles);
            seconds * 1e9 / flit_hops
        }
    }

    /// Each timer's best, with the timers taking turns.
    fn best(&self, timers: &[impl Fn() -> f64]) -> Vec<f64> {
        let mut best = vec![f64::INFINITY; timers.len()];
        for _ in 0..self.rounds {
            best.iter_mut().zip(timers).for_each(|(best, timer)| *best = best.min(timer()));
        }
        best
    }

    fn meshes(&self, folder: &Path) -> TextTable {
        type Peer = fn(&Path, MeshRow, &Path) -> f64;
        let peers = [
            ("BookSim", &self.booksim, peers::booksim_ns as Peer),
            ("CNSim", &self.cnsim, peers::cnsim_ns),
        ];
        let peers: Vec<_> = peers
            .into_iter()
            .filter_map(|(name, path, time)| Some((name, absolute(path.as_ref()?), time)))
            .collect();
        let mut table = TextTable::new(["Network", "flitsim, ns"]);
        table.header.extend(
            peers.iter().flat_map(|(name, ..)| [format!("{name}, ns"), "Ratio".to_owned()]),
        );
        let mut push = |name: &str, times: &[f64]| {
            let others = times[1..]
                .iter()
                .flat_map(|time| [format!("{time:.0}"), format!("{:.1}×", time / times[0])]);
            table.push([name.to_owned(), format!("{:.1}", times[0])].into_iter().chain(others));
        };
        let mut means = vec![1.0; 1 + peers.len()];
        for row in MESH_ROWS {
            let case = row.case();
            let mut timers: Vec<Box<dyn Fn() -> f64>> = vec![Box::new(self.timer(&case, folder))];
            timers.extend(
                peers
                    .iter()
                    .map(|(_, program, time)| Box::new(move || time(program, row, folder)) as _),
            );
            let times = self.best(&timers);
            means
                .iter_mut()
                .zip(&times)
                .for_each(|(mean, time)| *mean *= time.powf(1.0 / MESH_ROWS.len() as f64));
            push(&case.name, &times);
        }
        push("geometric mean", &means);
        table
    }

    fn networks(&self, folder: &Path) -> TextTable {
        let cases: Vec<_> =
            std::iter::once(MESH_ROWS[3].case()).chain(other_networks(folder)).collect();
        let times =
            self.best(&cases.iter().map(|case| self.timer(case, folder)).collect::<Vec<_>>());
        let mut table = TextTable::new(["Network", "ns", "Against the mesh"]);
        for (case, time) in cases.iter().zip(&times) {
            table.push([
                case.name.clone(),
                format!("{time:.1}"),
                format!("{:.2}×", time / times[0]),
            ]);
        }
        table
    }

    /// What measuring costs.
    fn measures(&self, folder: &Path) -> TextTable {
        let mut table = TextTable::new(["Network", "Off, ns", "`links`", "`all`"]);
        for row in MESH_ROWS {
            let cases = ["", "run.measure=links", "run.measure=all"].map(|measure| {
                let Case { name, settings } = row.case();
                Case { name, settings: format!("{settings} {measure}") }
            });
            let times = self.best(&cases.each_ref().map(|case| self.timer(case, folder)));
            let more =
                times[1..].iter().map(|time| format!("{:+.0}%", 100.0 * (time / times[0] - 1.0)));
            table.push([cases[0].name.clone(), format!("{:.1}", times[0])].into_iter().chain(more));
        }
        table
    }

    fn jobs(&self, folder: &Path) -> TextTable {
        std::fs::write(folder.join("graph.csv"), random_graph(10_000)).unwrap();
        let mut table = TextTable::new(["Job", "Seconds", "Command"]);
        for (name, arguments) in JOBS {
            let afresh = || {
                // A sweep would resume from its folder.
                _ = std::fs::remove_dir_all(folder.join("sweep"));
                self.seconds(arguments, folder).0
            };
            let seconds = self.best(&[afresh])[0];
            table.push([
                (*name).to_owned(),
                format!("{seconds:.2}"),
                format!("`flitsim {arguments}`"),
            ]);
        }
        table
    }
}

fn absolute(program: &Path) -> PathBuf {
    program.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", program.display()))
}
