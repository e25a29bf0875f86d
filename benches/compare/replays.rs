//! What replaying a trace costs beside the synthetic run that wrote it.

use std::path::Path;

use flitsim::report::text::TextTable;

use crate::Args;

/// A name, the network, its traffic and its cycles.
const REPLAYED: &[(&str, &str, &str, u32)] = &[
    ("8×8 mesh, load 0.05", "", "workload.load=0.05", 500_000),
    ("8×8 mesh, load 0.25", "", "workload.load=0.25", 200_000),
    ("8×8 mesh, single flits", "", "workload.load=0.2 workload.packet_flits=1", 80_000),
    ("32×32 mesh", "topology.size=32x32", "workload.load=0.07", 20_000),
    ("16×16×16 torus", "topology.kind=torus topology.size=16x16x16", "workload.load=0.1", 4000),
];

impl Args {
    pub fn replays(&self, folder: &Path) -> TextTable {
        let mut table = TextTable::new(["Network", "Synthetic, s", "Replay, s", "Ratio"]);
        for &(name, network, traffic, cycles) in REPLAYED {
            let commands = [
                format!("{traffic} run.warmup_cycles=0 run.measure_cycles={cycles}"),
                "workload.kind=trace workload.file=packets.csv".to_owned(),
            ]
            .map(|workload| format!("run {network} {workload} --threads 1"));
            self.seconds(&format!("{} --packets packets.csv", commands[0]), folder);
            let times = self.best(&commands.each_ref().map(|it| || self.seconds(it, folder).0));
            let cells = times.iter().map(|seconds| format!("{seconds:.2}"));
            let ratio = format!("{:.2}×", times[1] / times[0]);
            table.push([name.to_owned()].into_iter().chain(cells).chain([ratio]));
        }
        table
    }
}
