//! What a newcomer is told after a likely slip.

use crate::common::flitsim;

#[test]
fn each_slip_gets_its_tip() {
    for (arguments, status, tip) in [
        ("run --load 0.3", 2, "write workload.load=VALUE"),
        ("check --router.buffer-flits=4", 2, "write router.buffer_flits=VALUE"),
        ("run topology.size 4x4", 2, "topology.size=VALUE"),
        ("run torus", 2, "topology.kind=torus"),
        ("run topology=torus", 2, "`topology.kind`"),
        ("run routing=adaptive", 2, "`routing.algorithm`"),
        ("run workload=ghs", 2, "`workload.kind`"),
        ("run topology.kind=hypercube topology.size=64", 2, "`topology.dimensions`"),
        ("run --jsno", 2, "'--json'"),
        ("sweep router.vcs=1,2", 2, "--vary router.vcs=A,B"),
        ("run router.switching=wormhole,cut-through", 2, "--vary router.switching=A,B"),
        ("run router.vcs=one,two", 2, "Virtual channels"),
        ("scaling --study routers", 0, "needs --simulate"),
    ] {
        let ran = flitsim(arguments);
        assert!(ran.status == status && ran.stderr.contains(tip), "{arguments}: {}", ran.stderr);
    }
}

#[test]
fn a_settings_choices_are_listed() {
    assert!(flitsim("settings router.allocator").stdout.contains("(separable, islip, wavefront)"));
}
