//! Rules of BookSim's that are not modelled, and matter only under load.

use crate::common::{Ran, flitsim_in, folder_with};

/// Settings for a 4×4 mesh with 4 VCs, the first of which is at fault, and the setting that asks
/// for flitsim's rule. flitsim's latency is more than 3% from BookSim's in each.
const WIDE: [(&str, &str); 3] = [
    ("routing_delay=2 internal_speedup=2.0 injection_rate=0.1", "router.route_cycles=2"),
    ("st_final_delay=2 packet_size=4 injection_rate=0.005", "router.crossbar_cycles=2"),
    ("num_vcs=3 routing_function=xy_yx packet_size=4 injection_rate=0.13", "router.vcs=3"),
];

fn flitsim(command: &str, arguments: &str) -> Ran {
    let folder = folder_with(&[("net", &format!("{}num_vcs = 4;", super::MESH))]);
    let short = "run.warmup_cycles=0 run.measure_cycles=100";
    flitsim_in(folder.path(), &format!("{command} net {short} {arguments}"))
}

#[track_caller]
fn assert_refused(ran: Ran, phrase: &str) {
    assert!(ran.status == 2 && ran.stderr.contains(phrase), "no `{phrase}` in: {}", ran.stderr);
}

#[test]
fn a_wide_gap_is_refused_by_name_unless_flitsims_rule_is_asked_for() {
    for (settings, consent) in WIDE {
        let refused = flitsim("run", settings);
        assert!(refused.stderr.contains(&format!("give {consent} to")), "{}", refused.stderr);
        assert_refused(refused, &settings.split(' ').next().unwrap().replace('=', " = "));
        let ran = flitsim("run", &format!("{settings} {consent}"));
        assert!(ran.status == 0 && !ran.stderr.contains("not modelled"), "{}", ran.stderr);
        assert_eq!(flitsim("check", settings).status, 0, "{settings}");
    }
}

#[test]
fn the_load_that_a_refusal_names_is_the_limit() {
    let refusal = flitsim("run", "st_final_delay=2").stderr;
    let (_, rest) = refusal.split_once("above a load of ").unwrap();
    let most: f64 = rest.split(' ').next().unwrap().parse().unwrap();
    let run = |load: f64| flitsim("run", &format!("st_final_delay=2 injection_rate={load}"));
    assert!(run(most).status == 0 && run(most).stderr.contains("only under light load"));
    assert_refused(run(most * 1.1), "st_final_delay = 2");

    let sweep = |loads: &str| flitsim("sweep", &format!("st_final_delay=2 {loads}"));
    assert_eq!(sweep(&format!("--loads 0.001,{most}")).status, 0);
    assert_refused(sweep("--loads 0.5,0.001"), "lower the load");
    assert_refused(sweep(""), "--loads");
}

#[test]
fn one_message_names_every_gap() {
    let ran = flitsim("run", "routing_delay=3 internal_speedup=2 st_prepare_delay=1");
    assert_refused(ran, "give router.route_cycles=3 router.crossbar_cycles=2 to");
}

#[test]
fn a_batch_is_past_any_limit() {
    let folder = folder_with(&[("net", super::MESH)]);
    assert_refused(flitsim_in(folder.path(), "run net st_final_delay=2 sim_type=batch"), "a batch");
}

#[test]
fn a_batch_of_several_classes_needs_packets_of_one_flit() {
    let folder = folder_with(&[("net", super::MESH)]);
    let run = |more| flitsim_in(folder.path(), &format!("run net sim_type=batch classes=2 {more}"));
    assert_refused(run("packet_size={1,4}"), "classes = 2");
    assert_eq!(run("batch_size=10").status, 0);
}

#[test]
fn replies_whose_length_depends_on_the_class_get_a_note() {
    let notes = |sizes| {
        let settings = format!("num_vcs=16 classes=2 use_read_write=1 read_reply_size={sizes}");
        flitsim("run", &settings).stderr
    };
    assert!(notes("{5,1}").contains("the request's class sets the length"));
    assert!(!notes("{5,5}").contains("sets the length"));
}
