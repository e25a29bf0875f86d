//! BookSim files beside BookSim: each row of a folder's `expected.csv`, its largest networks, and
//! the extremes of one mesh's settings.

use std::path::Path;

use flitsim::report::text::TextTable;

use crate::common::Case;
use crate::{Args, absolute, peers};

const LARGE_FILES: [&str; 2] = ["torus-17x17x17.cfg", "fattree-5832.cfg"];

/// The benchmark's second row.
const MESH: &str =
    "topology = mesh; k = 8; n = 2; routing_function = dor; num_vcs = 2; vc_buf_size = 16;
    vc_allocator = separable_input_first; sw_allocator = separable_input_first;
    packet_size = 5; injection_rate = 0.25; injection_rate_uses_flits = 1;";

const EXTREMES: &[(&str, &str)] = &[
    ("single-flit packets", "packet_size=1 injection_rate=0.15"),
    ("16 VCs", "num_vcs=16"),
    ("buffers of 2 flits", "vc_buf_size=2 injection_rate=0.1"),
    ("overload", "injection_rate=1.0"),
    ("nearly idle", "injection_rate=0.001"),
    ("iSLIP", "vc_allocator=islip sw_allocator=islip"),
    ("iSLIP, 3 iterations", "vc_allocator=islip(3) sw_allocator=islip(3)"),
    ("wavefront", "vc_allocator=wavefront sw_allocator=wavefront"),
    ("input speed-up 2", "input_speedup=2"),
    ("a crossbar of 64 ports instead", "topology=fly k=64 n=1 routing_function=dest_tag"),
];

impl Args {
    fn result(&self, settings: &str, folder: &Path) -> serde_json::Value {
        serde_json::from_slice(&self.seconds(&format!("run {settings} --json"), folder).1).unwrap()
    }

    /// The mean latency, if there is one, and cells for flitsim's time, BookSim's and their ratio.
    fn beside_booksim(&self, case: &Case, folder: &Path) -> (Option<f64>, Vec<String>) {
        let result = self.result(&case.settings, folder);
        let figure = |pointer| result.pointer(pointer).and_then(serde_json::Value::as_f64);
        let per_cycle = figure("/flit_hops").unwrap() / figure("/cycles").unwrap();
        let mut timers: Vec<Box<dyn Fn() -> f64>> = vec![Box::new(self.timer(case, folder))];
        timers.extend(self.booksim.as_deref().map(absolute).map(|program| {
            Box::new(move || peers::booksim_file_ns(&program, &case.settings, per_cycle, folder))
                as _
        }));
        let times = self.best(&timers);
        let peer = times[1..]
            .iter()
            .flat_map(|time| [format!("{time:.0}"), format!("{:.0}×", time / times[0])]);
        (figure("/latency/mean"), std::iter::once(format!("{:.1}", times[0])).chain(peer).collect())
    }

    fn table_beside_booksim(&self, first_titles: &[&str]) -> TextTable {
        let peer = self.booksim.iter().flat_map(|_| ["BookSim, ns", "Ratio"]);
        TextTable::new(first_titles.iter().copied().chain(["flitsim, ns"]).chain(peer))
    }

    pub fn imported(&self, folder: &Path) -> TextTable {
        let mut table = self.table_beside_booksim(&["File", "Latency against BookSim's"]);
        for row in csv::Reader::from_path(folder.join("expected.csv")).unwrap().deserialize() {
            let (file, overrides, expected, _): (String, String, f64, f64) = row.unwrap();
            let case = Case { settings: format!("{file} {overrides}"), name: file };
            let (latency, times) = self.beside_booksim(&case, folder);
            let error = format!("{:+.1}%", 100.0 * (latency.unwrap() / expected - 1.0));
            table.push([case.name, error].into_iter().chain(times));
        }
        table
    }

    pub fn extremes(&self, folder: &Path) -> TextTable {
        std::fs::write(folder.join("mesh.cfg"), MESH).unwrap();
        let mut table = self.table_beside_booksim(&["Change to the 8×8 mesh"]);
        for (name, overrides) in EXTREMES {
            let case = Case { name: (*name).to_owned(), settings: format!("mesh.cfg {overrides}") };
            let times = self.beside_booksim(&case, folder).1;
            table.push([case.name].into_iter().chain(times));
        }
        table
    }

    pub fn large_imports(&self, folder: &Path) -> TextTable {
        let mut table = TextTable::new(["File", "Verdict", "Seconds"]);
        for file in LARGE_FILES {
            let verdict = self.result(file, folder)["verdict"].as_str().unwrap().to_owned();
            let seconds = self.best(&[|| self.seconds(&format!("run {file}"), folder).0])[0];
            table.push([file.to_owned(), verdict, format!("{seconds:.2}")]);
        }
        table
    }
}
