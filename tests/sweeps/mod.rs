//! Sweeps as long studies: the `[sweep]` table, seeds, resuming, shards, Slurm and stored folders.

mod errors;
mod resuming;
mod seeds;
mod shards;
#[cfg(unix)]
mod slurm;
mod stored;
mod table;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::common::{PROGRAM, Ran, flitsim_in};

/// Eight runs at listed loads.
const LISTED: &str = "sweep topology.size=2x2 run.measure_cycles=500 --loads 0.1,0.3 \
    --vary router.vcs=1,2 --seeds 2";
/// Two searches for saturation.
const SEARCHED: &str = "sweep topology.size=2x2 run.max_cycles=1500 --vary router.vcs=1,2";

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Every file in a folder, hidden ones too, but for Slurm's.
fn files(folder: &Path) -> Files {
    let mut found = Files::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = PathBuf::from(entry.file_name());
        if !entry.path().is_dir() {
            found.insert(name, fs::read(entry.path()).unwrap_or_default());
        } else if name != Path::new("slurm") {
            found
                .extend(files(&entry.path()).into_iter().map(|(it, bytes)| (name.join(it), bytes)));
        }
    }
    found
}

#[track_caller]
fn assert_same(found: &Files, expected: &Files) {
    assert_eq!(found.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
    assert!(found.contains_key(Path::new("sweep.json")));
    assert_eq!(found.iter().find(|(name, bytes)| expected[*name] != **bytes).map(|it| it.0), None);
}

/// Runs a command that must succeed.
#[track_caller]
fn done(folder: &Path, arguments: &str) -> Ran {
    let ran = flitsim_in(folder, arguments);
    assert_eq!(ran.status, 0, "{arguments}: {}", ran.stderr);
    ran
}

/// The files of a sweep that nothing disturbed.
fn unbroken(folder: &Path, command: &str) -> Files {
    done(folder, &format!("{command} --out unbroken"));
    files(&folder.join("unbroken"))
}

/// The program, to be started in the background with its output thrown away.
fn background(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.current_dir(folder).args(arguments.split_whitespace());
    command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null());
    command
}

/// The limit only ends a test that would hang.
#[track_caller]
fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(300), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn edit_json(path: &Path, edit: impl FnOnce(&mut serde_json::Value)) {
    let mut value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    edit(&mut value);
    fs::write(path, value.to_string()).unwrap();
}
