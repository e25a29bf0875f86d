//! BookSim's input-queued router.

use super::gaps::Effect;
use super::import::Import;
use super::syntax;
use crate::link::MOST_DELAY_CYCLES;
use crate::router::settings::ALLOCATOR;
use crate::units::VcMask;

const COPIED: &[[&str; 2]] = &[
    ["routing_delay", "router.route_cycles"],
    ["vc_alloc_delay", "router.vc_alloc_cycles"],
    ["sw_alloc_delay", "router.switch_alloc_cycles"],
    ["credit_delay", "link.credit_cycles"],
    ["input_speedup", "router.input_speedup"],
    ["output_speedup", "router.output_speedup"],
];

const FLAGS: &[[&str; 2]] = &[
    ["wait_for_tail_credit", "router.wait_for_tail_credit"],
    ["hold_switch_for_packet", "router.hold_switch"],
    ["speculative", "router.speculative"],
];

const NOT_MODELLED: &[[&str; 2]] = &[
    ["router", "this router"],
    ["buffer_policy", "sharing a buffer among VCs"],
    ["output_buffer_size", "a limit on output queues"],
    ["noq", "next-hop output queueing"],
    ["vc_busy_when_full", "withholding a full VC"],
    ["vc_prioritize_empty", "preferring empty VCs"],
    ["vc_shuffle_requests", "reordering VC requests"],
];

const SPECULATION_VARIANTS: [&str; 4] =
    ["spec_check_elig", "spec_check_cred", "spec_mask_by_reqs", "spec_sw_allocator"];

pub fn translate(import: &mut Import<'_>) {
    COPIED.iter().for_each(|[key, name]| import.copy(key, name));
    NOT_MODELLED.iter().for_each(|[key, feature]| import.need_default(key, feature));
    for [key, name] in FLAGS {
        let is_on = import.flag(key);
        import.put(key, name, is_on);
    }
    if import.flag("speculative") {
        for key in SPECULATION_VARIANTS {
            import.need_default(key, "this variant of speculation");
        }
    }
    let crossing =
        ["st_prepare_delay", "st_final_delay"].map(|key| import.whole(key, 0..=MOST_DELAY_CYCLES));
    import.put("st_final_delay", "router.crossbar_cycles", crossing[0] + crossing[1]);
    let speedup = import.text("internal_speedup");
    let speedup = import.number_in("internal_speedup", &speedup, 1.0..=16.0);
    import.put("internal_speedup", "router.internal_speedup", speedup);
    long_stages(import, crossing, speedup);

    match import.whole_if_set("buf_size").filter(|&flits| flits > 0) {
        Some(port_flits) => {
            let vcs = import.whole("num_vcs", 1..=VcMask::CAPACITY);
            import.put("buf_size", "router.buffer_flits", port_flits / vcs);
        }
        None => import.copy("vc_buf_size", "router.buffer_flits"),
    }
    allocation(import);
}

/// BookSim's stages of several cycles work in batches, and count link cycles. Here only the route stage
/// can work so, in router cycles.
fn long_stages(import: &mut Import<'_>, [prepare_cycles, final_cycles]: [u32; 2], speedup: f64) {
    let route_cycles = import.whole("routing_delay", 0..=u32::MAX);
    let crossing_key = if prepare_cycles > 0 { "st_prepare_delay" } else { "st_final_delay" };
    if route_cycles > 1 {
        import.put("routing_delay", "router.route_in_batches", true);
    }
    let stages = [
        (
            "routing_delay",
            "router.route_cycles",
            if speedup > 1.0 { route_cycles } else { 0 },
            false,
        ),
        (crossing_key, "router.crossbar_cycles", prepare_cycles + final_cycles, true),
    ];
    for (key, name, cycles, takes_flits) in stages.into_iter().filter(|stage| stage.2 > 1) {
        let rule = "BookSim lets nothing enter a router's stage for that many link cycles while anything is in it";
        let effect = Effect::Batches { stage_cycles: cycles.into(), speedup, takes_flits };
        import.limit_load(key, name, rule, effect);
    }
    for key in ["vc_alloc_delay", "sw_alloc_delay"] {
        if import.whole(key, 0..=u32::MAX) > 1 {
            import.note(key, "BookSim fails an assertion with this; here the stage is pipelined");
        }
    }
}

/// One of flitsim's allocators.
#[derive(Clone, Copy, PartialEq)]
struct Allocator {
    name: &'static str,
    iterations: Option<u32>,
}

fn allocation(import: &mut Import<'_>) {
    const KEYS: [&str; 2] = ["vc_allocator", "sw_allocator"];
    let is_by_age = is_by_age(import);
    if is_by_age {
        import.put("priority", "router.arbitration", "oldest-first");
    }
    if import.is_overridden(&ALLOCATOR) {
        KEYS.iter().for_each(|key| drop(import.text(key)));
        return;
    }
    let [Some(for_vcs), Some(allocator)] = KEYS.map(|key| allocator(import, key, is_by_age)) else {
        return;
    };
    if (for_vcs.name == "wavefront") != (allocator.name == "wavefront") {
        let cause = "a wavefront for only one of vc_allocator and sw_allocator is not modelled";
        import.refuse("sw_allocator", format!("{cause}; make them equal, or give {ALLOCATOR}"));
    } else if for_vcs != allocator {
        import.note("sw_allocator", "this allocator serves the VCs too");
    }
    import.put("sw_allocator", "router.allocator", allocator.name);
    if let Some(iterations) = allocator.iterations {
        import.put("sw_allocator", "router.iterations", iterations);
    }
    if import.flag("speculative") && syntax::call(&import.text("sw_allocator")).0 == "islip" {
        // Its islip, unlike its select, pays no heed to a speculating head's low priority.
        import.put("speculative", "router.speculation_yields", false);
    }
    let iterations = import.whole("alloc_iters", 0..=u32::MAX);
    if iterations != 1 {
        let remedy = format!("sw_allocator=islip({iterations}) iterates in both");
        import.note("alloc_iters", format!("BookSim's router never reads this; {remedy}"));
    }
}

fn is_by_age(import: &mut Import<'_>) -> bool {
    let priority = import.text("priority");
    let is_level = |import: &mut Import<'_>| {
        let priorities = import.text("class_priority");
        import.whole("classes", 0..=u32::MAX) == 1
            || syntax::items(&priorities).windows(2).all(|pair| pair[0] == pair[1])
    };
    match priority.as_str() {
        "none" => {}
        "age" => import.need_default("vc_priority_donation", "passing a priority on"),
        "class" if is_level(import) => {}
        _ => import.refuse("priority", "this priority is not modelled; use none or age"),
    }
    priority == "age"
}

fn allocator(import: &mut Import<'_>, key: &str, is_by_age: bool) -> Option<Allocator> {
    let text = import.text(key);
    let (name, parameters) = syntax::call(&text);
    if name.starts_with("separable_") && parameters.first().is_some_and(|&it| it != "round_robin") {
        import.refuse(key, "this arbiter is not modelled; use round_robin");
    }
    if is_by_age && matches!(name, "islip" | "wavefront") {
        let cause = format!("BookSim's way with priorities in `{name}` is not modelled");
        import
            .refuse("priority", format!("{cause}; use none, or a separable or `select` allocator"));
    }
    let (name, iterations) = match name {
        "separable_input_first" => ("separable", None),
        // Outputs pick first and pointers move on a match, which is one iteration of iSLIP.
        "separable_output_first" => ("islip", Some(1)),
        // `select` is iSLIP that heeds priorities.
        "islip" | "select" => {
            ("islip", Some(parameters.first().map_or(1, |it| import.whole_in(key, it, 1..=64))))
        }
        "wavefront" => ("wavefront", None),
        _ => {
            let known = "islip, select, separable_input_first, separable_output_first or wavefront";
            import.refuse(key, format!("this allocator is not modelled; use {known}"));
            return None;
        }
    };
    Some(Allocator { name, iterations })
}
