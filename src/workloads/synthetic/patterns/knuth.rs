//! The permutation that BookSim draws from a seed, by Knuth's lagged Fibonacci generator (The Art of
//! Computer Programming, section 3.6, as revised in 2002).

use super::{PATTERN, PERMUTATION_SEED, Pattern};
use crate::Result;
use crate::settings::Settings;
use crate::topology::Topology;
use crate::units::NodeId;

/// Each term is the one `LONG_LAG` back less the one `SHORT_LAG` back, in 30 bits.
const LONG_LAG: usize = 100;
const SHORT_LAG: usize = 37;
const MASK: u32 = (1 << 30) - 1;
/// Of each run of this many terms, only the first `LONG_LAG` are used.
const RUN_TERMS: usize = 1009;
const WARMUP_TERMS: usize = 10 * (2 * LONG_LAG - 1);
/// Squarings that keep the sequences of different seeds apart.
const SEPARATING_SQUARINGS: u32 = 69;
/// Taking each source from a list costs the square of the nodes.
const MOST_NODES: u32 = 1 << 17;

fn difference(one: u32, other: u32) -> u32 {
    one.wrapping_sub(other) & MASK
}

/// `LONG_LAG` consecutive terms.
struct Window(Vec<u32>);

impl Window {
    /// Raises a polynomial to a power that the seed's bits spell out, modulo the recurrence's own.
    fn seeded(seed: u32) -> Self {
        let doubled =
            |&term: &u32| Some(if 2 * term > MASK { 2 * term - (MASK - 1) } else { 2 * term });
        let first = (seed + 2) & (MASK - 1);
        let mut terms: Vec<_> =
            std::iter::successors(Some(first), doubled).take(LONG_LAG).collect();
        terms[1] += 1;
        for bit in 0..u32::BITS - seed.leading_zeros() + SEPARATING_SQUARINGS {
            terms = terms.iter().flat_map(|&term| [term, 0]).collect();
            while terms.len() > LONG_LAG {
                let (top, degree) = (terms.pop().expect("it is not empty"), terms.len());
                for lower in [degree - LONG_LAG + SHORT_LAG, degree - LONG_LAG] {
                    terms[lower] = difference(terms[lower], top);
                }
            }
            if seed.unbounded_shr(bit) & 1 == 1 {
                terms.rotate_right(1);
                terms[SHORT_LAG] = difference(terms[SHORT_LAG], terms[0]);
            }
        }
        terms.rotate_left(SHORT_LAG);
        Self(terms).after(WARMUP_TERMS)
    }

    fn after(&self, steps: usize) -> Self {
        let mut terms = self.0.clone();
        for oldest in 0..steps {
            terms.push(difference(terms[oldest], terms[oldest + LONG_LAG - SHORT_LAG]));
        }
        Self(terms.split_off(steps))
    }
}

/// Each destination in turn draws its source from those that are left.
pub(super) fn permutation(
    settings: &mut Settings,
    topology: &Topology,
    seed: u64,
) -> Result<Pattern> {
    let (seed, nodes) = (settings.get_or(&PERMUTATION_SEED, seed)? as u32 & MASK, topology.nodes());
    if nodes > MOST_NODES {
        let cause = format!("this pattern is limited to {MOST_NODES} nodes");
        return Err(PATTERN.error(cause, "use `random-permutation`"));
    }
    let runs = std::iter::successors(Some(Window::seeded(seed)), |run| Some(run.after(RUN_TERMS)));
    let mut sources: Vec<NodeId> = (0..nodes).collect();
    let mut destinations = sources.clone();
    for (destination, draw) in (0..nodes).zip(runs.flat_map(|Window(terms)| terms)) {
        destinations[sources.remove(draw as usize % sources.len()) as usize] = destination;
    }
    Ok(Pattern::permutation(topology, |source| destinations[source as usize]))
}
