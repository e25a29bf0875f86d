//! What threads gain, and what size costs.

use std::cell::Cell;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use flitsim::report::text::TextTable;

use crate::{Args, absolute};

/// Each with the length of its run, if it is endless.
const THREADED: &[(&str, &str, Option<u32>)] = &[
    ("8×8 mesh", "workload.load=0.25", Some(300_000)),
    ("16×16 mesh", "topology.size=16x16 workload.load=0.14", Some(80_000)),
    ("32×32 mesh", "topology.size=32x32 workload.load=0.07", Some(25_000)),
    ("64×64 mesh", "topology.size=64x64 workload.load=0.03", Some(10_000)),
    (
        "adaptive 64×64 mesh",
        "topology.size=64x64 workload.load=0.02 routing.algorithm=adaptive",
        Some(8000),
    ),
    ("16×16×16 torus", "topology.kind=torus topology.size=16x16x16 workload.load=0.1", Some(8000)),
    (
        "4-ary 6-tree",
        "topology.kind=fat-tree topology.radix=4 topology.levels=6 workload.load=0.2",
        Some(5000),
    ),
    ("256×256 mesh", "topology.size=256x256 workload.load=0.008", Some(1000)),
    ("GHS on a 128×128 torus", "topology.kind=torus topology.size=128x128 workload.kind=ghs", None),
];

/// Tori whose routers have about as much to do: size, load, enough cycles to fill the network, and
/// those of a longer run.
const SIZES: &[(&str, f64, [u32; 2])] = &[
    ("32x32", 0.08, [1000, 50_000]),
    ("16x16x16x16", 0.08, [512, 2048]),
    ("256x256", 0.01, [1024, 3072]),
    ("32x32x32x32", 0.04, [256, 640]),
];

fn lasting(cycles: u32) -> String {
    format!("run.warmup_cycles=0 run.measure_cycles={cycles}")
}

fn on_torus(size: &str, load: f64, cycles: u32) -> String {
    let torus = format!("topology.kind=torus topology.size={size} workload.load={load}");
    format!("run {torus} {} --json --threads 1", lasting(cycles))
}

impl Args {
    pub fn threads(&self, folder: &Path) -> TextTable {
        let mut table = TextTable::new(["Network", "One thread, s", "Default, s", "Gain"]);
        for &(name, settings, cycles) in THREADED {
            let command = format!("run {settings} {}", cycles.map(lasting).unwrap_or_default());
            let commands = [format!("{command} --threads 1"), command];
            let times = self.best(&commands.each_ref().map(|it| || self.seconds(it, folder).0));
            let gain = format!("{:.2}×", times[0] / times[1]);
            table.push([
                name.to_owned(),
                format!("{:.2}", times[0]),
                format!("{:.2}", times[1]),
                gain,
            ]);
        }
        table
    }

    pub fn sizes(&self, folder: &Path) -> TextTable {
        let mut table = TextTable::new([
            "Torus",
            "Routers",
            "Built in, s",
            "Idle, MiB",
            "Loaded, MiB",
            "ns",
            "Against the first",
        ]);
        let all_ns = self.steady_ns(folder);
        for (&(size, load, [cycles, _]), ns) in SIZES.iter().zip(&all_ns) {
            let command = |load, cycles| on_torus(size, load, cycles);
            let built = self.best(&[|| self.seconds(&command(load, 1), folder).0])[0];
            let mebibytes =
                |load| format!("{:.0}", self.peak_kibibytes(&command(load, cycles)) / 1024.0);
            table.push([
                size.replace('x', "×"),
                size.split('x')
                    .map(|side| side.parse::<u32>().unwrap())
                    .product::<u32>()
                    .to_string(),
                format!("{built:.2}"),
                mebibytes(load / 1000.0),
                mebibytes(load),
                format!("{ns:.1}"),
                format!("{:.1}×", ns / all_ns[0]),
            ]);
        }
        table
    }

    /// By size, the cost of a flit-hop once the network is full. All sizes take turns, so that a slow spell
    /// of the machine does not fall on one alone.
    fn steady_ns(&self, folder: &Path) -> Vec<f64> {
        let runs = SIZES.iter().flat_map(|&(size, load, cycles)| {
            cycles.map(|cycles| (on_torus(size, load, cycles), Cell::new(0.0)))
        });
        let runs: Vec<_> = runs.collect();
        let timers = runs.iter().map(|(command, flit_hops)| {
            move || {
                let (seconds, json) = self.seconds(command, folder);
                let result: serde_json::Value = serde_json::from_slice(&json).unwrap();
                flit_hops.set(result["flit_hops"].as_f64().unwrap());
                seconds
            }
        });
        let seconds = self.best(&timers.collect::<Vec<_>>());
        let pairs = seconds.chunks(2).zip(runs.chunks(2));
        pairs
            .map(|(seconds, runs)| {
                (seconds[1] - seconds[0]) * 1e9 / (runs[1].1.get() - runs[0].1.get())
            })
            .collect()
    }

    /// The most resident memory of a run, as Linux last gave it before the run ended.
    fn peak_kibibytes(&self, arguments: &str) -> f64 {
        let mut command = Command::new(absolute(&self.flitsim));
        command.args(arguments.split_whitespace()).stdout(Stdio::null()).stderr(Stdio::null());
        let (mut child, mut peak) = (command.spawn().unwrap(), f64::NAN);
        while child.try_wait().unwrap().is_none() {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let kibibytes = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
            peak = kibibytes.map_or(peak, |number| number.parse().unwrap());
            std::thread::sleep(Duration::from_millis(2));
        }
        peak
    }
}
