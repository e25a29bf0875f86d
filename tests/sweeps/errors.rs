//! Runs that fail, and the rest going on.

use std::fs;
use std::sync::Arc;

use flitsim::study::sweep::{Plan, SweepResult, sweep};
use flitsim::workloads::{Traffic, Workload};
use flitsim::{Error, Settings};
use serde_json::json;

use super::{LISTED, assert_same, done, edit_json, files, unbroken};
use crate::common::{flitsim_in, folder_with};

/// Traffic that cannot start between some loads.
struct Brittle(Arc<dyn Workload>);

impl Workload for Brittle {
    fn start(&self, seed: u64) -> flitsim::Result<Box<dyn Traffic>> {
        match self.load().unwrap() {
            0.2 => Err(Error::new("it broke", "mend it")),
            0.3..0.99 => panic!("it shattered"),
            _ => self.0.start(seed),
        }
    }

    fn load(&self) -> Option<f64> {
        self.0.load()
    }

    fn with_load(&self, load: f64) -> Option<Arc<dyn Workload>> {
        Some(Arc::new(Self(self.0.with_load(load)?)))
    }
}

/// Two curves, of which the first is brittle.
fn brittle(loads: Option<&[f64]>) -> SweepResult {
    let settings = Settings::from_arguments("topology.size=2x2 run.max_cycles=1500").unwrap();
    let mut plan = Plan::new(&settings, &["router.vcs=1,2".into()], loads).unwrap();
    let workload = &mut plan.variants[0].scenario.workload;
    *workload = Arc::new(Brittle(workload.clone()));
    sweep(&plan, 2, &mut |_| {}).unwrap()
}

#[test]
fn an_error_or_a_panic_costs_one_point() {
    let result = brittle(Some(&[0.1, 0.2, 0.3, 1.0]));
    let loads: Vec<_> = result.curves[0].points.iter().map(|it| it.load.unwrap()).collect();
    assert_eq!((loads, result.curves[1].points.len()), (vec![0.1, 1.0], 4));
    let errors: Vec<_> =
        result.errors().map(|it| (it.load, &*it.message, it.is_bad_input)).collect();
    let broke = (Some(0.2), "it broke\n  help: mend it", true);
    assert_eq!(errors, [broke, (Some(0.3), "the simulator panicked: it shattered", false)]);
    assert!(result.has_failed());
}

#[test]
fn a_failed_probe_ends_one_search_and_claims_no_saturation() {
    let curves = brittle(None).curves;
    assert!(curves[0].saturation_load.is_none() && curves[0].errors[0].work == "probe");
    assert!(curves[1].saturation_load.is_some() && curves[1].errors.is_empty());
}

#[test]
fn a_saved_error_is_reported_until_it_is_retried() {
    let folder = folder_with(&[]);
    let (expected, command) = (unbroken(folder.path(), LISTED), format!("{LISTED} --out unbroken"));
    let path = folder.path().join("unbroken");
    for (is_bad_input, status) in [(true, 2), (false, 1)] {
        edit_json(&path.join("runs/1/seed2-run-0.3.json"), |run| {
            run["answer"] = json!({ "error": {
                "work": "run", "load": 0.3, "seed": 2, "message": "no memory",
                "is_bad_input": is_bad_input,
            }});
        });
        let ran = flitsim_in(folder.path(), &command);
        assert_eq!(ran.status, status);
        assert!(ran.stdout.contains("no result from a run at load 0.3 with seed 2: no memory"));
    }
    let table = fs::read_to_string(path.join("points.csv")).unwrap();
    let last = table.lines().last().unwrap();
    assert!(last.starts_with("2,0.3,error,,") && last.ends_with("no memory\""), "{last}");
    done(folder.path(), &format!("{command} --retry"));
    assert_same(&files(&path), &expected);
}

#[test]
fn a_deadlock_is_saved_and_reads_back_with_its_knot() {
    let folder = folder_with(&[]);
    let command = "sweep topology.kind=ring topology.size=8 router.buffer_flits=2 \
        workload.pattern=tornado run.measure_cycles=2000 --vary routing.dateline=none,crossing \
        --loads 0.9 --seeds 2 --out o";
    let [first, again] = [(); 2].map(|()| flitsim_in(folder.path(), command));
    assert!(first.stdout.contains("deadlocked at load 0.9 with seed 1"), "{}", first.stdout);
    assert!(first.stdout.contains("waits for") && first.stdout.contains("saturated"));
    assert_eq!((first.status, again.status, &again.stdout), (1, 1, &first.stdout));
    assert!(again.stderr.contains("took 14 saved runs"), "{}", again.stderr);
}

#[cfg(target_os = "linux")]
#[test]
fn a_load_too_high_for_the_memory_costs_only_its_own_point() {
    // Long links hold many packets. The load of the settings is one that a sweep does not run.
    let sweep = "sweep topology.size=4x4 link.cycles=100000 router.buffer_flits=1000000 \
                 workload.packet_flits=1 workload.load=1 run.warmup_cycles=0 run.measure_cycles=100";
    let ran = crate::common::flitsim_within(900, &format!("{sweep} --loads 1,0.001 --json"));
    assert_eq!(ran.status, 2, "{}", ran.stderr);
    let curve = &ran.json()["curves"][0];
    assert_eq!(curve["points"][0]["load"], 0.001);
    assert!(curve["errors"][0]["message"].as_str().unwrap().contains("this run needs about"));
}
