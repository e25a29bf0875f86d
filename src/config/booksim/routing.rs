//! BookSim's routing functions.

use super::gaps::Effect;
use super::import::Import;
use super::syntax;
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
    if function == "min_adapt" && syntax::call(&import.text("vc_allocator")).0 == "islip" {
        let rule = "BookSim's islip, unlike its select, gives the escape VC to any packet";
        import.limit_load(KEY, "routing.vc_rule", rule, Effect::ChoiceOfVcs);
    }
    if topology == "anynet" {
        import.note(
            KEY,
            format!("this can deadlock if the links form a cycle; {ALGORITHM}=up-down cannot"),
        );
    }
    let halves_vcs = topology == "torus" && matches!(function, "dim_order" | "dim_order_bal")
        || topology != "dragonflynew"
            && ["yx", "romm", "valiant", "ugal"].iter().any(|it| function.contains(it));
    if halves_vcs && import.whole("num_vcs", 0..=u32::MAX) % 2 == 1 {
        let rule = "BookSim lets both halves of the VCs use the middle one";
        import.limit_load("num_vcs", "router.vcs", rule, Effect::ChoiceOfVcs);
    }
}
