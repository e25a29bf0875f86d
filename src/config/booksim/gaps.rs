//! Rules of BookSim's that are not modelled, and that change the latency only under load.

use crate::settings::{LoadLimit, MeanPath};
use crate::{Error, Result};

/// The most that a gap's estimate may be of the unloaded latency. Busy routers make the real gap
/// up to half as large again.
const MOST_SHARE: f64 = 0.02;
/// Any gap widens once the routers' outputs are busy for more than this share of the time, since
/// saturation is near. It is from runs beside BookSim.
const MOST_UTILIZATION: f64 = 0.35;
/// No limit below this is worth telling.
const LEAST_LOAD: f64 = 1e-4;

/// The packets of one length in one traffic class.
#[derive(Debug, Clone, Copy)]
pub struct Stream {
    /// Packets per node and cycle, at a load of 1.
    pub rate: f64,
    pub flits: f64,
}

/// How a gap grows with the load.
#[derive(Debug, Clone, Copy)]
pub enum Effect {
    /// A stage lets in all that waits, and then nothing until that has left.
    Batches { stage_cycles: f64, speedup: f64, takes_flits: bool },
    /// No load is known to be light enough.
    AtAnyLoad,
}

#[derive(Debug)]
pub struct Gap {
    /// The key, its place, and what BookSim does.
    pub cause: String,
    /// The `KEY=VALUE` that asks for flitsim's own rule.
    pub consent: String,
    pub effect: Effect,
}

/// The gaps of one configuration, and its traffic.
#[derive(Debug, Default)]
pub struct Gaps {
    pub list: Vec<Gap>,
    pub streams: Vec<Stream>,
    /// Whether every packet goes by way of a random router.
    pub has_detours: bool,
}

impl LoadLimit for Gaps {
    fn check(&self, path: MeanPath, load: Option<f64>) -> Result<()> {
        let is_wide = |gap: &&Gap| !load.is_some_and(|it| self.is_narrow(gap.effect, path, it));
        let wide: Vec<_> = self.list.iter().filter(is_wide).collect();
        if wide.is_empty() {
            return Ok(());
        }
        let causes: Vec<_> = wide.iter().map(|gap| gap.cause.as_str()).collect();
        let consents: Vec<_> = wide.iter().map(|gap| gap.consent.as_str()).collect();
        let (when, other_remedy) = match self.most_load(path) {
            Some(most) if load.is_some() => {
                (format!("above a load of {most} flits/node/cycle"), "lower the load, or ")
            }
            Some(most) => (
                format!("above a load of {most} flits/node/cycle, as in a batch or a whole curve"),
                "list a sweep's loads with --loads, or ",
            ),
            None => ("at any load".to_owned(), ""),
        };
        Err(Error::new(
            format!("{}\n  the latency may differ by over 3% {when}", causes.join("\n  ")),
            format!("{other_remedy}give {} to run with flitsim's own rule", consents.join(" ")),
        ))
    }
}

impl Gaps {
    /// The highest load with two digits at which every gap is narrow.
    fn most_load(&self, path: MeanPath) -> Option<f64> {
        let scales = [1e1, 1e2, 1e3, 1e4, 1e5].into_iter();
        let falling = scales.flat_map(|scale| (10..100).rev().map(move |it| f64::from(it) / scale));
        falling
            .take_while(|&load| load >= LEAST_LOAD)
            .find(|&load| self.list.iter().all(|gap| self.is_narrow(gap.effect, path, load)))
    }

    /// The sum over all packets of a node and cycle, at a load of 1.
    fn total(&self, each: impl Fn(&Stream) -> f64) -> f64 {
        self.streams.iter().map(|stream| stream.rate * each(stream)).sum()
    }

    fn is_narrow(&self, effect: Effect, path: MeanPath, load: f64) -> bool {
        let Effect::Batches { stage_cycles, speedup, takes_flits } = effect else { return false };
        let (packets, flits) = (self.total(|_| 1.0), self.total(|it| it.flits));
        let routers = if self.has_detours { 2.0 * path.routers - 1.0 } else { path.routers };
        let items = if takes_flits { flits } else { packets };
        let rate = load * items * routers * path.nodes_per_router;
        // BookSim counts such a stage in link cycles, whatever the speed-up.
        let slower_cycles = (stage_cycles - 1.0) * (1.0 - 1.0 / speedup);
        // The second flit finds the head in the stage, even in an empty network.
        let trailing = self.total(|it| f64::from(takes_flits && it.flits > 1.0)) / packets;
        let gap_cycles = routers * (batch_wait_cycles(rate, stage_cycles) + slower_cycles)
            + trailing * (stage_cycles - 1.0);
        load * flits * routers * path.nodes_per_port <= MOST_UTILIZATION
            && gap_cycles <= MOST_SHARE * (routers * path.hop_cycles + flits / packets)
    }
}

/// The mean wait for a stage that works in batches, with Poisson arrivals at `rate` a cycle.
fn batch_wait_cycles(rate: f64, stage_cycles: f64) -> f64 {
    let idle_cycles = (-rate * stage_cycles).exp() / (1.0 - (-rate).exp());
    stage_cycles / (stage_cycles + idle_cycles) * (stage_cycles - 1.0) / 2.0
}
