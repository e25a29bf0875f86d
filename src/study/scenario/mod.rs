//! A whole configuration, validated.

pub(super) mod measures;
pub(super) mod run_settings;

use std::path::PathBuf;
use std::sync::Arc;

use crate::network::{self, NetworkSpec};
use crate::settings::{KeyInfo, LoadLimit, MeanPath, Settings};
use crate::workloads::{self, Workload};
use crate::{Cancel, Result, link, router, routing, topology};
use measures::Measures;
use run_settings::RunSettings;

/// A network, its workload, and how to run them.
#[derive(Clone)]
#[non_exhaustive]
pub struct Scenario {
    /// The network.
    pub network: NetworkSpec,
    /// Its traffic.
    pub workload: Arc<dyn Workload>,
    /// The seed and the length of a run.
    pub run: RunSettings,
    /// What a run measures besides its latency and throughput.
    pub measures: Measures,
    /// Every setting that had an effect, defaults included.
    pub resolved: toml::Table,
    /// What the user should know about settings that had none.
    pub notes: Vec<String>,
    /// Stops its runs.
    pub(crate) cancel: Cancel,
    /// The files that the settings name.
    pub(crate) files: Vec<PathBuf>,
    /// Of a translation from BookSim.
    pub(super) load_limit: Option<Arc<dyn LoadLimit>>,
}

/// Every setting that there is.
pub fn catalogue() -> Vec<&'static KeyInfo> {
    let network = router::settings::KEYS.iter().chain(link::keys()).chain(network::spec::KEYS);
    topology::keys()
        .chain(routing::keys())
        .chain(network)
        .chain(workloads::keys())
        .chain(run_settings::KEYS)
        .chain(measures::KEYS)
        .collect()
}

impl Scenario {
    /// Validates settings. One that is unknown, or that would have no effect, is an error.
    pub fn new(settings: &Settings) -> Result<Self> {
        settings.read(Self::read)
    }

    /// As [`new`](Self::new), for a scenario that will be run. If it cannot fit in memory, it is
    /// refused before its network is built.
    pub(crate) fn to_run(settings: &Settings) -> Result<Self> {
        settings.read(|settings| {
            let scenario = Self::read_if_it_fits(settings, None)?;
            scenario.check_load(scenario.workload.load()).map(|()| scenario)
        })
    }

    /// As [`to_run`](Self::to_run), for runs at other loads than its own.
    pub(super) fn to_sweep(settings: &Settings, least_load: f64) -> Result<Self> {
        settings.read(|settings| Self::read_if_it_fits(settings, Some(least_load)))
    }

    /// Refuses a load at which a BookSim file would not give BookSim's results. `None` stands for
    /// as much as the network will take.
    pub(super) fn check_load(&self, load: Option<f64>) -> Result<()> {
        let Some(limit) = &self.load_limit else { return Ok(()) };
        let NetworkSpec { topology, router, link, .. } = &self.network;
        let nodes = f64::from(topology.nodes());
        let path = MeanPath {
            routers: super::footprint::distance(&self.network) + 1.0,
            hop_cycles: (router.pipeline_cycles() + link.cycles).into(),
            nodes_per_router: nodes / f64::from(topology.routers()),
            nodes_per_port: nodes / (f64::from(topology.link_ids()) - nodes),
        };
        limit.check(path, load)
    }

    /// Validates `KEY=VALUE` arguments separated by white space.
    pub fn from_arguments(arguments: &str) -> Result<Self> {
        Self::new(&Settings::from_arguments(arguments)?)
    }

    fn read_if_it_fits(settings: &mut Settings, load: Option<f64>) -> Result<Self> {
        settings.appetite = super::footprint::least_appetite(settings.clone(), load);
        Self::read(settings)
    }

    fn read(settings: &mut Settings) -> Result<Self> {
        let catalogue = catalogue();
        settings.refuse_unknown(&catalogue)?;
        let mut network = NetworkSpec::from_settings(settings)?;
        let seed = settings.get(&run_settings::SEED)?;
        let workload =
            workloads::from_settings(settings, workloads::Context { network: &network, seed })?;
        network.endpoint.senders = workload.senders();
        let run = RunSettings::from_settings(settings, workload.as_ref())?;
        let measures = Measures::from_settings(settings, &network.topology)?;
        let notes = settings.refuse_unused(&catalogue)?;
        let (resolved, cancel) = (settings.resolved(), Cancel::default());
        let (files, load_limit) = (settings.files.clone(), settings.load_limit.clone());
        Ok(Self { network, workload, run, measures, resolved, notes, cancel, files, load_limit })
    }
}
