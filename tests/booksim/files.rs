//! The grammar, overrides, notes and refusals.

use flitsim::settings::Settings;
use flitsim::study::Scenario;
use flitsim::study::run::{Verdict, run};

use super::{MESH, assert_refused, import};
use crate::common::{flitsim_in, folder_with};

fn setting(text: &str, arguments: &str, name: &str) -> String {
    let (section, key) = name.split_once('.').unwrap();
    import(text, arguments).unwrap().resolved[section][key].to_string()
}

#[test]
fn layout_does_not_matter() {
    let spellings = [
        "topology=mesh;k=4;routing_function=dor;num_vcs=2",
        "\u{feff}// a mesh; k = 9;\r\n\r\ntopology = mesh; // why\r\nk\t=\r\n 4 ;;\r\nrouting_function = dor;\r\nnum_vcs = 2.0;\r\n",
        "k = 7;\rk = 4;\rtopology = \"mesh\";\rrouting_function = dor;\rnum_vcs = 2;",
    ];
    for text in spellings {
        assert_eq!(import(text, "").unwrap().resolved, import(MESH, "").unwrap().resolved);
    }
}

#[test]
fn defaults_and_units_are_booksims() {
    let text = "routing_function = dim_order;";
    let expected = [
        ("", "topology.kind", "\"torus\""),
        ("", "topology.size", "[8, 8]"),
        ("", "link.cycles", "2"),
        ("", "router.vcs", "16"),
        ("", "router.buffer_flits", "8"),
        ("", "router.allocator", "\"islip\""),
        ("", "workload.load", "0.1"),
        ("packet_size=3", "workload.load", "0.3"),
        ("packet_size=3 injection_rate_uses_flits=1", "workload.load", "0.1"),
        ("packet_size={3,9}", "workload.packet_flits", "3"),
        ("injection_rate=1", "workload.load", "1.0"),
        ("seed=7", "run.seed", "7"),
        ("vc_allocator=islip(3) sw_allocator=select(3)", "router.iterations", "3"),
        ("alloc_iters=3", "router.iterations", "1"),
        ("sw_allocator=separable_input_first arb_type=matrix", "router.allocator", "\"separable\""),
        ("traffic=randperm perm_seed=4", "workload.permutation_seed", "4"),
        ("injection_process=on_off({-1,0.1,0.5})", "workload.off_cycles", "40.0"),
        ("injection_process=on_off({0.025,-1,0.5})", "workload.on_cycles", "10.0"),
        // Requests of 1 flit at 0.1 / ((1 + 1 + 5 + 1) / 2) packets per cycle.
        (
            "use_read_write=1 read_reply_size=5 injection_rate_uses_flits=1",
            "workload.load",
            "0.025",
        ),
    ];
    for (arguments, name, value) in expected {
        assert_eq!(setting(text, arguments, name), value, "{arguments}");
    }
}

#[test]
fn both_kinds_of_override_work_in_any_order() {
    assert_eq!(setting(MESH, "num_vcs=3", "router.vcs"), "3");
    assert_eq!(setting(MESH, "router.vcs=5 num_vcs=3", "router.vcs"), "5");
    assert_eq!(setting(MESH, "num_vcs=3;k=5;", "topology.size"), "[5, 5]");
    let replaced = "routing_function=romm_ni routing.algorithm=west-first";
    assert_eq!(setting(MESH, replaced, "routing.algorithm"), "\"west-first\"");
    let notes = import(MESH, "alloc_iters=2 router.allocator=wavefront").unwrap().notes;
    assert!(notes.concat().ends_with("alloc_iters"), "{notes:?}");
    assert_refused(import(MESH, "router.vsc=2"), &["did you mean `router.vcs`"]);
}

#[test]
fn idle_keys_get_one_line_for_each_reason() {
    let text = format!("{MESH}sample_period = 10;\nwatch_out = -;\nbatch_size = 5;\n");
    let notes = import(&text, "").unwrap().notes;
    assert_eq!(notes.len(), 2);
    assert!(notes[0].ends_with("sampling or printing: sample_period, watch_out"), "{notes:?}");
    assert!(notes[1].ends_with("in BookSim too: batch_size"), "{notes:?}");
}

#[test]
fn one_message_names_every_problem_with_its_line() {
    let text = format!("{MESH}noq = 1;\nflit_size = 32;\nsw_allocator = pim;\nnum_vc = 4;\n");
    let phrases = [
        "5 settings",
        "net:5: noq = 1",
        "net:6: flit_size = 32",
        "net:7: sw_allocator = pim",
        "did you mean `num_vcs`",
        "argument `sim_type=trace`",
    ];
    assert_refused(import(&text, "sim_type=trace"), &phrases);
}

#[test]
fn what_is_not_modelled_is_refused_by_name() {
    let cases = [
        "topology=qtree",
        "routing_function=romm_ni",
        "router=chaos",
        "buffer_policy=shared",
        "output_buffer_size=4",
        "link_failures=1",
        "include_queuing=0",
        "priority=age",
        "priority=class classes=2 class_priority={0,1}",
        "sw_allocator=wavefront",
        "sw_allocator=separable_input_first(matrix)",
        "spec_check_cred=0 speculative=1",
        "k={4,4}",
        "k=2.5",
        "k=2 topology=torus routing_function=dim_order",
        "c=2 topology=cmesh routing_function=dor_no_express",
        "packet_size=0",
        "injection_rate=-1",
        "traffic=hotspot",
        "traffic=customized",
        "injection_process=on_off burst_r1=0.5",
        "read_request_end_vc=2 use_read_write=1",
        "read_reply_end_vc=9 use_read_write=1 num_vcs=16 write_fraction=0",
        "write_request_end_vc=3 use_read_write=1 num_vcs=16",
        "subnets=2 read_reply_subnet=1 use_read_write=1 num_vcs=16",
    ];
    for arguments in cases {
        let culprit = arguments.split(' ').next().unwrap().replace('=', " = ");
        assert_refused(import(MESH, arguments), &[&culprit]);
    }
}

#[test]
fn errors_point_at_the_line() {
    let cases = [
        ("k = 4\nn = 2;", "net:5: the value of `k` is not followed by `;`"),
        ("\nhello;", "net:6: `hello` is not a setting"),
        ("k = ;", "net:5: `k` has no value"),
        ("packet_size = {1,2;", "net:5: the brackets"),
        ("sw_alloc_delay = 0;", "net:5 (sw_alloc_delay): router.switch_alloc_cycles"),
        ("k = 3;\ntraffic = bitrev;", "net:6 (traffic): workload.pattern"),
    ];
    for (lines, message) in cases {
        assert_refused(import(&format!("{MESH}{lines}"), ""), &[message]);
    }
    let empty = flitsim_in(folder_with(&[("net.cfg", "")]).path(), "run net.cfg");
    assert!(empty.status == 2 && empty.stderr.contains("routing_function"), "{}", empty.stderr);
    assert_refused(import("k = 4;", ""), &["by default: routing_function = none"]);
}

#[test]
fn hot_spots_in_single_braces_are_ambiguous() {
    let both = ["ambiguous", "hotspot({{2,3,6}})", "hotspot(2)"];
    assert_refused(import(MESH, "traffic=hotspot({2,3,6})"), &both);
    assert_eq!(setting(MESH, "traffic=hotspot({{2,3,6}})", "workload.hot_nodes"), "[2, 3, 6]");
    assert_eq!(setting(MESH, "traffic=hotspot(2)", "workload.hot_nodes"), "[2]");
}

#[test]
fn an_overload_is_saturated_whatever_the_sample_period() {
    // Neighbours on a ring share no link, so only the excess over a flit a cycle can queue.
    let ring = "routing_function = dim_order; k = 4; n = 1; traffic = neighbor; packet_size = 4;";
    let result = run(&import(ring, "injection_rate=0.5 sample_period=10").unwrap()).unwrap();
    assert_eq!((result.verdict, result.offered_load), (Verdict::Saturated, 2.0));
    assert!(result.accepted_load > 0.99 && result.latency.is_none(), "{result:?}");
}

#[test]
fn every_command_takes_a_booksim_file() {
    let folder = folder_with(&[("net", MESH)]);
    let json = |command| flitsim_in(folder.path(), &format!("{command} --json")).json();
    assert_eq!(json("topology net k=3")["nodes"], 9);
    assert_eq!(json("check net")["verdict"], "deadlock-free");
    assert_eq!(
        json("sweep net k=2 subnets=2 --loads 0.1")["curves"][0]["points"][0]["verdict"],
        "converged"
    );
}

#[test]
fn a_sweep_varies_booksims_keys() {
    let folder = folder_with(&[("net", MESH)]);
    let sweep = |vary| {
        flitsim_in(
            folder.path(),
            &format!("sweep net k=2 run.max_cycles=2000 --loads 0.1 --json --vary {vary}"),
        )
    };
    let curves = sweep("packet_size=1,{{3,5}}").json();
    let unloaded = |curve: usize| curves["curves"][curve]["zero_load_latency"].as_f64().unwrap();
    assert_eq!(unloaded(1) - unloaded(0), 3.0);
    assert!(sweep("injection_rate=0.1,0.2").stderr.contains("--loads"));
    assert!(sweep("noq=0,1").stderr.contains("noq = 1"));
}

#[test]
fn a_program_gives_booksims_keys_after_loading() {
    let folder = folder_with(&[("net", MESH)]);
    let settings = Settings::load(folder.path().join("net").to_str().unwrap()).unwrap();
    let settings =
        settings.with("packet_size", "[[2,6]]").with("speculative", true).with("router.vcs", 3);
    let expected = import(MESH, "packet_size={{2,6}} speculative=1 num_vcs=3").unwrap().resolved;
    assert_eq!(Scenario::new(&settings).unwrap().resolved, expected);
}

#[test]
fn later_files_override_earlier_ones() {
    let folder = folder_with(&[("base", MESH), ("small", "k = 3;")]);
    let nodes = |words| {
        flitsim_in(folder.path(), &format!("topology base {words} --json")).json()["nodes"].take()
    };
    assert_eq!([nodes("k=5 small"), nodes("small k=5")], [9, 25]);
}

#[test]
fn a_function_that_would_surprise_its_user_gets_a_note() {
    let cases = [
        ("routing_function=planar_adapt num_vcs=3", "never leaves dimension order"),
        ("routing_function=xy_yx topology=cmesh c=4 k=6", "overshoot"),
        ("sw_alloc_delay=2", "fails an assertion"),
        ("alloc_iters=3", "never reads this; sw_allocator=islip(3)"),
        ("vc_allocator=separable_input_first", "serves the VCs too"),
        ("seed=time", "a fixed seed"),
    ];
    for (arguments, phrase) in cases {
        assert!(import(MESH, arguments).unwrap().notes.concat().contains(phrase), "{arguments}");
    }
}
