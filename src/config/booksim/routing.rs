//! BookSim's routing functions.

use std::ops::Range;

use super::gaps::Effect;
use super::import::Import;
use super::syntax;
use crate::router::settings::{CLASSES, SHARED_VCS, VCS};
use crate::routing::ALGORITHM;
use crate::settings::parse_value;

const KEY: &str = "routing_function";

/// A topology, a function, flitsim's algorithm, and its other settings under `[routing]`.
const FUNCTIONS: &str = "
    mesh dor dimension-order
    mesh dim_order dimension-order
    mesh dim_order_ni restricted-vcs vc_rule=destination
    mesh dim_order_pni restricted-vcs vc_rule=coordinate
    mesh xy_yx xy-yx
    mesh adaptive_xy_yx row-column order=adaptive
    mesh romm romm
    mesh valiant valiant
    mesh min_adapt restricted-vcs vc_rule=escape
    mesh planar_adapt restricted-vcs vc_rule=upper-third
    torus dim_order dimension-order dateline=at-entry
    torus dim_order_ni restricted-vcs vc_rule=destination
    torus dim_order_bal restricted-vcs vc_rule=two-datelines
    torus valiant valiant dateline=at-entry
    torus min_adapt restricted-vcs vc_rule=escape
    cmesh dor row-column
    cmesh xy_yx row-column order=random
    cmesh dor_no_express dimension-order
    cmesh xy_yx_no_express xy-yx
    fly dest_tag destination-tag
    flatfly ran_min minimal
    flatfly xyyx row-column order=random
    flatfly adaptive_xyyx row-column order=adaptive
    flatfly valiant row-column detour=always
    flatfly ugal row-column detour=adaptive detour_flits=2
    flatfly ugal_xyyx row-column order=random detour=adaptive detour_flits=2
    fattree nca nca-random
    fattree anca nca-adaptive selector=best-of-two
    dragonflynew min vc-per-phase
    dragonflynew ugal vc-per-phase detour=adaptive detour_flits=30
    anynet min shortest-path paths=least-delay";

fn rows() -> impl Iterator<Item = Vec<&'static str>> {
    FUNCTIONS.trim().lines().map(|line| line.split_whitespace().collect())
}

pub fn translate(import: &mut Import<'_>) {
    let [topology, function] = ["topology", KEY].map(|key| import.text(key));
    if import.is_overridden(&ALGORITHM) {
        return;
    }
    let own: Vec<_> = rows().filter(|row| row[0] == topology).collect();
    let Some(row) = own.iter().find(|row| row[1] == function) else {
        let names: Vec<_> = own.iter().map(|row| row[1]).collect();
        if !names.is_empty() {
            let cause = format!("this routing is not modelled on `{topology}`");
            import.refuse(KEY, format!("{cause}; use {}, or give {ALGORITHM}", names.join(", ")));
        } else if rows().all(|row| row[1] != function) {
            // With an unknown topology, a function that fits any other is no second problem.
            import.refuse(KEY, "this routing is not modelled");
        }
        return;
    };
    import.put(KEY, "routing.algorithm", row[2]);
    for (name, value) in row[3..].iter().filter_map(|setting| setting.split_once('=')) {
        import.put(KEY, &format!("routing.{name}"), parse_value(value));
    }
    // Its islip alone pays no heed to the escape's low priority.
    if function == "min_adapt" && syntax::call(&import.text("vc_allocator")).0 == "islip" {
        import.put("vc_allocator", "routing.selector", "round-robin");
    }
    import.gaps.has_detours = function == "valiant";
    warn(import, &topology, &function);
}

/// Says where a function does not do what its user would expect.
fn warn(import: &mut Import<'_>, topology: &str, function: &str) {
    if matches!(function, "min_adapt" | "planar_adapt") {
        let cause = "BookSim keeps only the first of equally good outputs, so this never leaves \
                     dimension order, here as there";
        import.note(KEY, format!("{cause}; {ALGORITHM}=adaptive does"));
    }
    if topology == "anynet" {
        import.note(
            KEY,
            format!("this can deadlock if the links form a cycle; {ALGORITHM}=up-down cannot"),
        );
    }
}

/// BookSim halves a class's VCs once or twice, and both halves get the middle one of an odd number.
pub fn share_middle_vcs(import: &mut Import<'_>, vcs: u32) {
    let [topology, function] = ["topology", KEY].map(|key| import.text(key));
    let halves = |all: Range<u32>, step| [all.start..all.end - step, all.start + step..all.end];
    let sets = match (topology.as_str(), function.as_str()) {
        // On a torus BookSim's `valiant` fails an assertion.
        ("dragonflynew", _) | ("torus", "valiant") => return,
        (_, "ugal_xyyx") => halves(0..vcs, vcs / 2).map(|it| halves(it, vcs / 4)).concat(),
        ("torus", "dim_order" | "dim_order_bal") => halves(0..vcs, vcs / 2).into(),
        (_, "romm" | "valiant" | "ugal") => halves(0..vcs, vcs / 2).into(),
        (_, name) if name.contains("yx") => halves(0..vcs, vcs / 2).into(),
        _ => return,
    };
    let count = sets.len() as u32;
    let is_own = import.is_overridden(&ALGORITHM)
        || [&VCS, &CLASSES, &SHARED_VCS].iter().any(|key| import.is_overridden(key));
    if is_own || vcs < count || vcs.is_multiple_of(count) {
        return;
    }
    if function.contains("yx") && vcs % 2 == 1 {
        let rule = "BookSim changes the order of a packet that takes the middle VC";
        return import.limit_load("num_vcs", "router.vcs", rule, Effect::AtAnyLoad);
    }
    let lists: Vec<Vec<u32>> = sets.into_iter().map(Iterator::collect).collect();
    import.put("num_vcs", "routing.vc_sets", lists);
    let cause = "BookSim lets two parts of the route share a VC, which can deadlock, here as there";
    import.note("num_vcs", format!("{cause}; a multiple of {count} keeps them apart"));
}
