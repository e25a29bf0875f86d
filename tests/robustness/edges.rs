//! The ends of the ranges, and outputs that fail, through the program.

use std::process::{Command, Stdio};

use crate::common::{PROGRAM, flitsim, flitsim_in, folder_with};

const COMMANDS: [&str; 5] =
    ["run run.measure=all,flows,frames", "sweep --loads 0.1", "check", "topology", "routes"];

#[test]
fn every_command_takes_the_edges() {
    for edge in [
        "topology.size=1",
        "topology.kind=hypercube topology.dimensions=0",
        "topology.size=2x2 workload.load=0",
        "topology.size=2x2 workload.load=1",
        "topology.size=2x2 router.buffer_flits=1",
        "topology.size=2x2 workload.packet_flits=10000",
        "topology.size=2x2 link.cycles=1000",
    ] {
        for command in COMMANDS {
            let ran = flitsim(&format!("{command} {edge} run.max_cycles=12000"));
            assert_eq!(ran.status, 0, "{command} {edge}: {}", ran.stderr);
        }
    }
}

#[test]
fn cycles_pass_two_to_the_32() {
    let late = (1_u64 << 32) - 3;
    let trace =
        format!("cycle,source,destination,flits\n0,0,3,5\n{late},0,3,5\n{},0,3,5\n", late << 8);
    let folder = folder_with(&[("trace.csv", &trace)]);
    let arguments = "run topology.size=2x2 workload.kind=trace workload.file=trace.csv";
    let result = flitsim_in(folder.path(), &format!("{arguments} run.measure=all --json")).json();
    // Three routers of four cycles, two links between them, two to the nodes, and five flits.
    assert_eq!([&result["latency"]["p50"], &result["latency"]["max"]], [21, 21]);
    assert!(result["cycles"].as_u64().unwrap() > late << 8);
}

#[test]
fn frames_after_the_end_of_a_run_are_not_waited_for() {
    let ran = flitsim("run run.max_cycles=100 run.measure=frames run.first_frame=1e15 --json");
    assert_eq!(ran.json()["cycles"], 100);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let network = COMMANDS.map(|command| format!("{command} topology.size=2x2 run.max_cycles=100"));
    let others = ["settings", "presets", "scaling", "--help"];
    for arguments in network.iter().map(String::as_str).chain(others) {
        let (folder, (reader, writer)) = (folder_with(&[]), std::io::pipe().unwrap());
        drop(reader);
        let status = Command::new(PROGRAM)
            .args(arguments.split(' '))
            .current_dir(&folder)
            .stdin(Stdio::null())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status();
        assert_eq!(status.unwrap().code(), Some(0), "{arguments}");
    }
}

#[test]
fn an_output_that_cannot_be_written_is_named() {
    let folder = folder_with(&[("file", "")]);
    let locked = "check topology.kind=ring routing.dateline=none";
    for command in [
        "run --packets",
        "run --csv",
        "run --timeline",
        "sweep --out",
        "check --certificate",
        &format!("{locked} --svg"),
        &format!("{locked} --dot"),
        "topology --dot",
        "scaling --out",
    ] {
        let ran = flitsim_in(folder.path(), &format!("{command} file/out"));
        assert_eq!(ran.status, 2, "{command}");
        assert!(ran.stderr.contains("error: file/out"), "{command}: {}", ran.stderr);
    }
}
