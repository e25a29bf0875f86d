//! What a sweep will run, validated before any of it starts.

use std::sync::Arc;

use super::grid::Grid;
use crate::settings::Settings;
use crate::study::Scenario;
use crate::study::run::SEED;
use crate::workloads::synthetic::LOAD;
use crate::workloads::{self, Context, Workload};
use crate::{Error, Result};

/// The most combinations of a variant, a seed and a listed load.
const MOST_PARTS: usize = 1 << 20;

/// Where a plan's runs will be made.
#[derive(Clone, Copy)]
pub(crate) enum Venue {
    /// A variant none of whose runs can fit in memory is refused before its network is built.
    Here,
    /// The machine that submits the runs may be smaller than those that make them, and a task
    /// must save an error where it has no result.
    Cluster,
}

/// One combination of the varied settings.
#[derive(Clone)]
#[non_exhaustive]
pub struct Variant {
    /// The value of each varied setting, as typed.
    pub values: Vec<String>,
    /// Its network and workload, with the first seed. The resolved settings leave out the load, and
    /// whatever differs between the seeds.
    pub scenario: Scenario,
    /// Its place among all the combinations.
    pub(crate) number: usize,
    /// The other seeds, each with its workload.
    later_seeds: Vec<(u64, Arc<dyn Workload>)>,
}

/// A validated sweep.
#[derive(Clone)]
#[non_exhaustive]
pub struct Plan {
    /// The names of the varied settings.
    pub varied: Vec<String>,
    /// Every combination of their values, the last changing fastest. There is at least one.
    pub variants: Vec<Variant>,
    /// The seeds whose runs each curve pools. Empty if a curve has just its `run.seed`.
    pub seeds: Vec<u64>,
    /// The loads to run, rising, unless the sweep is to choose them.
    pub loads: Option<Vec<f64>>,
    /// What the user should know about settings that have no effect.
    pub notes: Vec<String>,
}

impl Variant {
    fn new(grid: &Grid, number: usize, venue: Venue) -> Result<Self> {
        let (mut settings, values) = grid.variant(number);
        let mut scenario = scenario_for_any_load(&mut settings, |settings| match venue {
            Venue::Here => Scenario::to_sweep(settings, grid.least_load()),
            Venue::Cluster => Scenario::new(settings),
        })?;
        if grid.loads.is_none() {
            scenario.run.limit_chosen_points();
        }
        let mut later_seeds = Vec::new();
        for &seed in grid.seeds.iter().skip(1) {
            let context = Context { network: &scenario.network, seed };
            let (workload, own) =
                settings.read(|it| Ok((workloads::from_settings(it, context)?, it.resolved())))?;
            later_seeds.push((seed, workload));
            retain(&mut scenario, "workload", |name, value| {
                own["workload"].get(name).is_none_or(|own| own == value)
            });
            retain(&mut scenario, "run", |name, _| format!("run.{name}") != SEED.info.name);
        }
        Ok(Self { values, scenario, number, later_seeds })
    }

    /// Every seed, with its workload.
    pub(super) fn workloads(&self) -> impl Iterator<Item = (u64, &Arc<dyn Workload>)> {
        let later = self.later_seeds.iter().map(|(seed, workload)| (*seed, workload));
        [(self.scenario.run.seed, &self.scenario.workload)].into_iter().chain(later)
    }

    /// The scenario with one of its seeds.
    pub(super) fn seeded(&self, seed: u64) -> Scenario {
        let (_, workload) = self.workloads().find(|it| it.0 == seed).expect("the seed is its own");
        let mut scenario = Scenario { workload: workload.clone(), ..self.scenario.clone() };
        scenario.run.seed = seed;
        scenario
    }
}

impl Plan {
    /// Crosses the variations, each written `KEY=A,B,..`, and validates every combination. A
    /// `[sweep]` table in the settings adds its own, and the seeds; `vary` and `loads` override it.
    pub fn new(settings: &Settings, vary: &[String], loads: Option<&[f64]>) -> Result<Self> {
        Self::of_variants(settings, vary, loads, Venue::Here, |_| true)
    }

    /// As [`new`](Self::new), but builds only the variants with some numbers.
    pub(crate) fn of_variants(
        settings: &Settings,
        vary: &[String],
        loads: Option<&[f64]>,
        venue: Venue,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let grid = Grid::new(settings, vary, loads)?;
        let loads = grid.loads.as_ref().map_or(1, |(loads, _)| loads.len());
        if grid.variants() * grid.seeds.len().max(1) * loads > MOST_PARTS {
            let cause = format!("the values, seeds and loads make more than {MOST_PARTS} runs");
            return Err(Error::new(cause, "split the sweep"));
        }
        let numbers = (0..grid.variants()).filter(|&number| is_wanted(number));
        let mut plan = Self {
            varied: grid.variations.iter().map(|variation| variation.name.clone()).collect(),
            variants: numbers
                .map(|number| Variant::new(&grid, number, venue))
                .collect::<Result<_>>()?,
            seeds: if grid.seeds.len() > 1 { grid.seeds.clone() } else { Vec::new() },
            loads: None,
            notes: grid.notes.clone(),
        };
        if plan.variants.is_empty() {
            return Err(Error::new("this sweep has no such variant", "submit it again"));
        }
        plan.check_workloads(&grid)?;
        if let Some((loads, place)) = &grid.loads {
            plan.loads = Some(plan.checked_loads(loads).map_err(|error| error.at(place))?);
        }
        let most_load = plan.loads.as_ref().and_then(|loads| loads.last().copied());
        plan.variants.iter().try_for_each(|variant| variant.scenario.check_load(most_load))?;
        plan.notes.extend(plan.variants.iter().flat_map(|it| it.scenario.notes.clone()));
        if let Some(origin) = settings.origin(&LOAD).filter(|_| plan.has_loads()) {
            let reason = "a sweep runs its own loads, or those of --loads";
            plan.notes.push(format!("{origin}: {LOAD} is not used: {reason}"));
        }
        plan.notes.sort();
        plan.notes.dedup();
        Ok(plan)
    }

    /// Whether the workload is endless traffic, with a curve over the load. Any other runs once.
    pub(crate) fn has_loads(&self) -> bool {
        self.variants[0].scenario.workload.load().is_some()
    }

    /// A *part* is work that needs no other's results: one run, or a whole curve if the sweep
    /// chooses its loads. Each variant has this many, and they are numbered variant by variant.
    pub(crate) fn parts_per_variant(&self) -> usize {
        match &self.loads {
            None if self.has_loads() => 1,
            loads => self.seeds.len().max(1) * loads.as_ref().map_or(1, Vec::len),
        }
    }

    fn check_workloads(&self, grid: &Grid) -> Result<()> {
        let is_alike = |it: &Variant| it.scenario.workload.load().is_some() == self.has_loads();
        if !self.variants.iter().all(is_alike) {
            let cause = "some of these workloads have a load and some run to an end";
            return Err(Error::new(cause, "sweep the two sorts apart").at("--vary"));
        }
        if !self.has_loads() && self.varied.is_empty() && self.seeds.is_empty() {
            let remedy = "name a setting to vary, such as --vary router.vcs=2,4, or use `run`";
            return Err(
                Error::new("this workload has no load to sweep", remedy).about("workload.kind")
            );
        }
        match grid
            .variations
            .iter()
            .find(|it| [LOAD.info.name, "injection_rate"].contains(&&*it.name))
        {
            Some(variation) if self.has_loads() => {
                let remedy = "list the loads with --loads, or as `loads` under [sweep]";
                let cause = "every curve runs over the load already";
                Err(Error::new(cause, remedy).at(&variation.origin))
            }
            _ => Ok(()),
        }
    }

    fn checked_loads(&self, loads: &[f64]) -> Result<Vec<f64>> {
        if !self.has_loads() {
            return Err(Error::new("this workload has no load", "remove the loads"));
        }
        if loads.is_empty() {
            return Err(Error::new("no load is listed", "list some, such as 0.1,0.2"));
        }
        for Variant { scenario, .. } in &self.variants {
            let workload = &scenario.workload;
            if let Some(load) = loads.iter().find(|&&load| workload.with_load(load).is_none()) {
                let most = workload.most_load();
                let remedy = format!("give loads from 0 to {most}, in flits per node per cycle");
                return Err(Error::new(
                    format!("this traffic cannot have a load of {load}"),
                    remedy,
                ));
            }
        }
        let mut loads = loads.to_vec();
        loads.sort_by(f64::total_cmp);
        loads.dedup();
        Ok(loads)
    }
}

fn scenario_for_any_load(
    settings: &mut Settings,
    build: impl Fn(&Settings) -> Result<Scenario>,
) -> Result<Scenario> {
    let mut scenario = build(settings);
    // Rare bursts cannot carry the default load, which a sweep has no use for.
    if settings.origin(&LOAD).is_none()
        && scenario.as_ref().is_err_and(|it| it.unplaced_setting() == Some(LOAD.info.name))
    {
        settings.apply(&format!("{LOAD}=0"))?;
        scenario = build(settings);
    }
    let mut scenario = scenario?;
    scenario.network.routing.defect().map_or(Ok(()), |defect| Err(settings.locate(defect)))?;
    if scenario.workload.load().is_some() {
        retain(&mut scenario, "workload", |name, _| name != "load");
    }
    Ok(scenario)
}

/// Keeps only some of a section's resolved settings.
fn retain(scenario: &mut Scenario, section: &str, keep: impl Fn(&str, &toml::Value) -> bool) {
    if let Some(section) = scenario.resolved.get_mut(section).and_then(toml::Value::as_table_mut) {
        section.retain(|name, value| keep(name, value));
    }
}
