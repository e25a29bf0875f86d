//! Each selector's rule.

use flitsim::random::Seed;
use flitsim::routing::{Choice, Selector};
use flitsim::units::VcMask;

use super::spec;

const ALL: [Selector; 4] =
    [Selector::First, Selector::Random, Selector::MostCredits, Selector::Ugal];
const DRAWS: u32 = 6000;

/// Candidates on ports 0, 1, … from their backlogs and hops left.
fn candidates(links: &[(u32, u16)]) -> Vec<(Choice, u32)> {
    let candidate = |(port, &(backlog_flits, hops_left))| {
        (Choice { hops_left, ..Choice::new(port, VcMask::only(0), 0) }, backlog_flits)
    };
    (0..).zip(links).map(candidate).collect()
}

fn pick(selector: Selector, candidates: &[(Choice, u32)], draw: u32) -> usize {
    let chance = Seed::new(1, "selector").child(draw.into());
    let cost = |&index: &usize| {
        let (choice, backlog_flits) = &candidates[index];
        selector.cost(choice, *backlog_flits, || 0, || chance.child(index as u64))
    };
    (0..candidates.len()).min_by_key(cost).unwrap()
}

/// How often each candidate is picked, to the nearest sixth.
fn sixths(selector: Selector, candidates: &[(Choice, u32)]) -> Vec<u32> {
    let mut picks = vec![0; candidates.len()];
    for draw in 0..DRAWS {
        picks[pick(selector, candidates, draw)] += 1;
    }
    let sixths = picks.iter().map(|&picks: &u32| {
        let sixths = (6 * picks + DRAWS / 2) / DRAWS;
        let slack = if sixths.is_multiple_of(6) { 0 } else { DRAWS / 40 };
        assert!(picks.abs_diff(sixths * DRAWS / 6) <= slack, "{selector:?}: {picks} of {DRAWS}");
        sixths
    });
    sixths.collect()
}

#[test]
fn each_selector_follows_its_rule() {
    let links = candidates(&[(9, 3), (2, 7), (2, 5)]);
    let picks = ALL.map(|selector| sixths(selector, &links));
    assert_eq!(picks, [[6, 0, 0], [2, 2, 2], [0, 3, 3], [0, 0, 6]]);
}

#[test]
fn ugal_doubles_its_route_only_for_a_backlog_above_five_flits() {
    assert_eq!(sixths(Selector::Ugal, &candidates(&[(5, 2), (0, 4)])), [6, 0]);
    assert_eq!(sixths(Selector::Ugal, &candidates(&[(6, 2), (0, 4)])), [0, 6]);
}

#[test]
fn an_escape_is_the_last_resort() {
    let mut links = candidates(&[(0, 1), (30, 9)]);
    links[0].0.escape = true;
    for selector in ALL {
        assert_eq!(sixths(selector, &links), [0, 6]);
        assert_eq!(sixths(selector, &links[..1]), [6]);
    }
}

#[test]
fn the_setting_overrides_an_algorithm_s_own_selector() {
    let adaptive = "fat-tree routing.algorithm=nca-adaptive";
    assert_eq!(spec(adaptive).selector, Selector::MostCredits);
    assert_eq!(spec("hyperx routing.algorithm=ugal").selector, Selector::Ugal);
    for (name, selector) in ["first", "random", "most-credits", "ugal"].into_iter().zip(ALL) {
        assert_eq!(spec(&format!("{adaptive} routing.selector={name}")).selector, selector);
    }
}
