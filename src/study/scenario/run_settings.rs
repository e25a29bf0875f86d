//! The settings under `[run]`.

use crate::Result;
use crate::settings::Settings;
use crate::units::Cycle;
use crate::workloads::Workload;

const DEFAULT_PRECISION: f64 = 0.01;
const DEFAULT_FLIT_HOPS: u64 = 400_000_000;
/// Near saturation a network of a few queues needs tens of millions of packets from each node for a
/// precision of 1%. A larger one comes to the cap on work first.
const CHOSEN_POINT_PACKETS_PER_NODE: u64 = 1_000_000;
const MOST_CYCLES: Cycle = 1_000_000_000_000_000;

crate::keys! {
    /// The seed of every random choice. It fixes the result.
    pub(crate) SEED: u64 = "run.seed", default "1";
    /// Cycles of endless traffic to run before measuring. Chosen automatically unless given. A
    /// trace or an algorithm runs to its end instead.
    pub WARMUP_CYCLES: Cycle = "run.warmup_cycles", range 0..=MOST_CYCLES;
    /// Cycles of endless traffic to measure. Chosen automatically unless given. A trace or an
    /// algorithm runs to its end instead.
    pub(crate) MEASURE_CYCLES: Cycle = "run.measure_cycles", range 1..=MOST_CYCLES;
    /// A run of endless traffic has converged when the 95% confidence interval of its mean latency
    /// is within this fraction of the mean: 0.01 unless given.
    pub(crate) PRECISION: f64 = "run.precision", range 0.00001..=0.5;
    /// A run of endless traffic whose length is automatic gives up after this much work, once the
    /// network has had time to fill: 400,000,000 flit-hops unless this or `run.max_cycles` is given.
    pub(crate) MAX_FLIT_HOPS: u64 = "run.max_flit_hops", range 1..=1e18;
    /// A run of endless traffic whose length is automatic gives up in this cycle.
    pub(crate) MAX_CYCLES: Cycle = "run.max_cycles", range 1..=MOST_CYCLES;
}

/// The settings under `[run]`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RunSettings {
    /// The seed of every random choice.
    pub seed: u64,
    /// Cycles to run before measuring, if the user chose.
    pub warmup_cycles: Option<Cycle>,
    /// Cycles to measure for, if the user chose.
    pub measure_cycles: Option<Cycle>,
    /// The half-width of the interval to reach, as a fraction of the mean latency.
    pub precision: f64,
    /// The work after which automatic phases give up.
    pub max_flit_hops: u64,
    /// The cycle in which they give up.
    pub max_cycles: Cycle,
    /// The packets from each node after which they give up, if a sweep chose the load.
    pub(crate) most_packets_per_node: Option<u64>,
    /// The most threads to use, 1 unless changed. It is no setting, since no result depends on it.
    pub threads: usize,
}

impl RunSettings {
    /// Reads the settings under `[run]` that apply to a workload.
    pub(crate) fn from_settings(settings: &mut Settings, workload: &dyn Workload) -> Result<Self> {
        let mut run = Self {
            seed: settings.get(&SEED)?,
            warmup_cycles: None,
            measure_cycles: None,
            precision: DEFAULT_PRECISION,
            max_flit_hops: DEFAULT_FLIT_HOPS,
            max_cycles: MOST_CYCLES,
            most_packets_per_node: None,
            threads: 1,
        };
        if workload.load().is_some() {
            run.warmup_cycles = settings.optional(&WARMUP_CYCLES)?;
            run.measure_cycles = settings.optional(&MEASURE_CYCLES)?;
            run.precision = settings.get_or(&PRECISION, DEFAULT_PRECISION)?;
            if run.measure_cycles.is_none() {
                run.read_caps(settings)?;
            }
        }
        Ok(run)
    }

    /// Keeps the points that a sweep chooses short, unless the user asked for longer runs.
    pub(in crate::study) fn limit_chosen_points(&mut self) {
        let is_usual =
            self.precision >= DEFAULT_PRECISION && self.max_flit_hops <= DEFAULT_FLIT_HOPS;
        self.most_packets_per_node = is_usual.then_some(CHOSEN_POINT_PACKETS_PER_NODE);
    }

    fn read_caps(&mut self, settings: &mut Settings) -> Result<()> {
        let warmup = self.warmup_cycles.unwrap_or(0);
        let Some(cycles) = settings.optional(&MAX_CYCLES)? else {
            self.max_cycles += warmup;
            self.max_flit_hops = settings.get_or(&MAX_FLIT_HOPS, DEFAULT_FLIT_HOPS)?;
            return Ok(());
        };
        if cycles <= warmup {
            let cause = format!("a warm-up of {warmup} cycles leaves none to measure");
            return Err(MAX_CYCLES.error(cause, format!("raise it, or lower {WARMUP_CYCLES}")));
        }
        self.max_cycles = cycles;
        self.max_flit_hops = settings.optional(&MAX_FLIT_HOPS)?.unwrap_or(u64::MAX);
        Ok(())
    }
}
