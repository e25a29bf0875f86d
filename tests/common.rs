//! Helpers for all the tests.

use std::path::Path;

use assert_cmd::Command;
use flitsim::deadlock::knot;
use flitsim::network::{Delivery, Events, Network, NetworkSpec, Offer};
use flitsim::study::Scenario;
use proptest::test_runner::{Config, RngSeed};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_flitsim");

/// The scenario of `KEY=VALUE` arguments that must be valid.
pub fn scenario(arguments: &str) -> Scenario {
    Scenario::from_arguments(arguments).unwrap_or_else(|error| panic!("{arguments}: {error}"))
}

/// The error of `KEY=VALUE` arguments that must be refused.
pub fn refusal(arguments: &str) -> String {
    match Scenario::from_arguments(arguments) {
        Ok(_) => panic!("{arguments}: accepted"),
        Err(error) => error.to_string(),
    }
}

/// Settings for a property test that tries the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Sends packets through a network, and returns their deliveries by id, or `None` on deadlock.
pub fn deliver(spec: &NetworkSpec, seed: u64, offers: &[Offer]) -> Option<Vec<Delivery>> {
    let (mut network, mut events) = (Network::new(spec, seed), Events::default());
    offers.iter().for_each(|&offer| network.offer(offer));
    let first_created = offers.iter().map(|offer| offer.created).min().unwrap_or(0);
    let mut deliveries = Vec::new();
    while network.packets_held() > 0 {
        let check_at = network.now().max(first_created) + 500;
        assert!(check_at - first_created < 1 << 26, "packets neither arrive nor deadlock");
        while network.now() < check_at {
            network.advance(check_at, &mut events);
            deliveries.append(&mut events.deliveries);
        }
        if !knot(network.blocked()).is_empty() {
            return None;
        }
    }
    deliveries.sort_by_key(|delivery| delivery.offer.id);
    Some(deliveries)
}

/// What the program did.
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {}", self.stderr))
    }
}

/// Runs the program in a folder, with arguments separated by white space.
pub fn flitsim_in(folder: &Path, arguments: &str) -> Ran {
    finish(Command::new(PROGRAM), folder, arguments)
}

fn finish(mut command: Command, folder: &Path, arguments: &str) -> Ran {
    let output = command.current_dir(folder).args(arguments.split_whitespace()).output().unwrap();
    Ran {
        status: output.status.code().expect("no signal ended the program"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Runs the program in an empty folder.
pub fn flitsim(arguments: &str) -> Ran {
    flitsim_in(tempfile::tempdir().unwrap().path(), arguments)
}

/// The same under `ulimit -v`.
#[cfg(target_os = "linux")]
pub fn flitsim_within(mebibytes: u32, arguments: &str) -> Ran {
    let script = format!("ulimit -v {}; exec \"$0\" \"$@\"", mebibytes << 10);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, PROGRAM]);
    finish(shell, tempfile::tempdir().unwrap().path(), arguments)
}

/// A folder that holds the given files until it is dropped.
pub fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

/// Fails unless `actual` is within a fraction `tolerance` of `expected`.
#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64, what: &str) {
    assert!(
        (actual - expected).abs() <= tolerance * expected.abs(),
        "{what}: {actual}, expected {expected}"
    );
}
