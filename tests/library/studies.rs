//! The four studies, against the command line.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flitsim::deadlock::Verdict;
use flitsim::routing::{Algorithm, Choices, Head, Routing};
use flitsim::{Cancel, Runner, Settings};

use super::own_routing::BY_PARITY;
use super::{assert_refused, settings};
use crate::common::flitsim;

#[test]
fn documents_and_text_are_those_of_the_command_line() {
    let settings = Settings::load("example").unwrap().with("topology.size", "3x3");
    let settings = settings.with("run.measure_cycles", 2000);
    macro_rules! compare {
        ($report:expr, $command:literal) => {
            let (report, command) = (
                $report.unwrap(),
                format!($command, "example topology.size=3x3 run.measure_cycles=2000"),
            );
            assert_eq!(report.to_text(), flitsim(&command).stdout);
            // A sweep that no command line asked for has no `command`.
            let printed = flitsim(&format!("{command} --json")).stdout;
            assert_eq!(
                report.to_json(),
                printed.replace(&format!("\"flitsim {command}\""), "null")
            );
        };
    }
    compare!(flitsim::run(&settings), "run {}");
    compare!(flitsim::check(&settings), "check {}");
    compare!(flitsim::topology(&settings), "topology {}");
    let sweep = flitsim::sweep(&settings, &["router.vcs=1,2"], Some(&[0.1]));
    compare!(sweep, "sweep {} --loads 0.1 --vary router.vcs=1,2");
}

#[test]
fn errors_are_those_of_the_command_line() {
    let error = flitsim::run(&Settings::default().with("router.vcs", 0)).unwrap_err();
    assert!(flitsim("run router.vcs=0").stderr.contains(&error.to_string()), "{error}");
}

#[test]
fn a_network_in_pieces_is_a_verdict_of_check() {
    let arguments = "topology.size=3 topology.failed_routers=1";
    let report = flitsim::check(&settings(arguments)).unwrap();
    assert_eq!(report.result.verdict, Verdict::Unreachable);
    assert_eq!(report.to_json(), flitsim(&format!("check {arguments} --json")).stdout);
}

thread_local!(static RUNNER: Runner = Runner::default());

/// Cancels its study in the middle, and fails if that goes on for long.
struct Fuse {
    routing: Arc<dyn Routing>,
    cancel: Cancel,
    calls: AtomicU64,
}

impl Routing for Fuse {
    fn route(&self, head: Head, choices: &mut Choices) {
        match self.calls.fetch_add(1, Relaxed) {
            20_000 => self.cancel.cancel(),
            1_500_000 => panic!("the study goes on"),
            _ => {}
        }
        self.routing.route(head, choices);
    }
}

const FUSE: Algorithm = Algorithm {
    build: |settings, context| {
        let routing = (BY_PARITY.build)(settings, context)?;
        let cancel = RUNNER.with(|runner| runner.cancel.clone());
        Ok(Arc::new(Fuse { routing, cancel, calls: AtomicU64::new(0) }))
    },
    ..BY_PARITY
};

fn assert_cancelled(arguments: &str, study: fn(&Runner, &Settings) -> flitsim::Result<()>) {
    let settings =
        settings(arguments).with("routing.algorithm", "by-parity").register(&FUSE).unwrap();
    let study = move || RUNNER.with(|runner| study(runner, &settings));
    assert_refused(std::thread::spawn(study).join().unwrap(), "cancelled");
}

#[test]
fn studies_can_be_cancelled_midway() {
    // A small network's routes are all worked out before it starts.
    let endless = "topology.size=12x12 workload.packet_flits=1 run.measure_cycles=1e12";
    assert_cancelled(endless, |runner, settings| runner.run(settings).map(drop));
    assert_cancelled(endless, |runner, it| {
        runner.sweep(it, &[], Some(&[0.02, 0.04, 0.06])).map(drop)
    });
    assert_cancelled("topology.size=40x40", |runner, settings| runner.check(settings).map(drop));
}
