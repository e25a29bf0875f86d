//! What a run will take, estimated before it starts.

use crate::Result;
use crate::link::LinkSettings;
use crate::memory::{self, Appetite};
use crate::network::{NetworkSpec, Tiling};
use crate::router::RouterSettings;
use crate::settings::Settings;
use crate::topology::Target;
use crate::workloads::synthetic::{LOAD, MESSAGE_BYTES, PACKET_FLITS};
use crate::workloads::{KIND, Workload};

/// A node's random stream, its next packet and its queue, and its share of the routing's tables.
const NODE_BYTES: f64 = 170.0;
/// A packet in the network, with its connections and its share of the lists that it passes through.
const PACKET_BYTES: f64 = 450.0;
/// Banks take about so much more for a link, and open from about so many flit-hops a cycle on each.
const BANK_LINK_BYTES: f64 = 17.0;
const BANK_LINK_LOAD: f64 = 0.09;
/// Below so many flit-hops a cycle on each VC, tiles that fit the cache cost more than they save.
const QUIET_VC_LOAD: f64 = 0.0125;
/// The arbiters for a VC of one tile. All tiles share them.
const ARBITER_BYTES: u64 = 18;
/// A guess for networks without a formula.
const USUAL_DISTANCE: f64 = 3.0;

/// The mean hops between two nodes.
pub(super) fn distance(spec: &NetworkSpec) -> f64 {
    spec.topology.shape().closed_form().mean_distance.unwrap_or(USUAL_DISTANCE)
}

/// The flit-hops that a workload makes in a cycle, if the network carries it all.
pub(super) fn flit_hops_per_cycle(spec: &NetworkSpec, workload: &dyn Workload) -> Option<f64> {
    let offered = workload.flits_per_cycle(spec.topology.nodes())? * (distance(spec) + 1.0);
    Some(offered.min(spec.topology.link_ids().into()))
}

/// The division of a run's work that suits its traffic.
pub(super) fn tiling(spec: &NetworkSpec, workload: &dyn Workload, threads: usize) -> Tiling {
    let most = QUIET_VC_LOAD * spec.all_vcs() as f64;
    match flit_hops_per_cycle(spec, workload).map_or(workload.is_sparse(), |it| it < most) {
        true => Tiling::quiet(spec, threads),
        false => Tiling::new(spec, threads),
    }
}

/// The appetite of a run on routers and links like those of `spec`, while its queues stay short.
fn appetite(spec: &NetworkSpec, load: f64, packet_flits: f64) -> Appetite {
    let hop_cycles = f64::from(spec.router.pipeline_cycles() + spec.link.cycles);
    let slots = f64::from(spec.router.vcs) * f64::from(spec.router.buffer_flits);
    let flit_bytes = PACKET_BYTES / packet_flits;
    Appetite {
        link_bytes: spec.table_bytes() as f64 / f64::from(spec.topology.link_ids()),
        node_bytes: NODE_BYTES,
        crossing_bytes: load * (hop_cycles * flit_bytes + BANK_LINK_BYTES / BANK_LINK_LOAD),
        full_link_bytes: hop_cycles.min(slots) * flit_bytes + BANK_LINK_BYTES,
    }
}

/// The least appetite of a run with these settings, found without building its network. `None` if
/// they have a fault, which is reported when they are read in earnest. A `load` replaces theirs.
pub(super) fn least_appetite(mut settings: Settings, load: Option<f64>) -> Option<Appetite> {
    let mut one_router = Settings::from_arguments("topology.size=1").ok()?;
    let mut model = NetworkSpec::from_settings(&mut one_router).ok()?;
    model.router = RouterSettings::from_settings(&mut settings).ok()?;
    model.link.cycles = LinkSettings::from_settings(&mut settings).ok()?.cycles;
    let is_plain = settings.optional(&KIND).ok()?.is_none_or(|kind| kind == "synthetic")
        && settings.origin(&MESSAGE_BYTES).is_none();
    let load = if is_plain { load.or_else(|| settings.get(&LOAD).ok())? } else { 0.0 };
    let longest_flits = settings.get(&PACKET_FLITS).ok()?.0.into_iter().max()?;
    Some(appetite(&model, load, longest_flits.into()))
}

/// The memory that a run adds to its topology's.
fn run_bytes(spec: &NetworkSpec, workload: &dyn Workload) -> u64 {
    let (links, nodes) = (spec.topology.link_ids().into(), spec.topology.nodes().into());
    let appetite = appetite(spec, workload.load().unwrap_or(0.0), workload.mean_packet_flits());
    let arbiters = ARBITER_BYTES * spec.all_vcs() / u64::from(tiling(spec, workload, 1).tiles);
    appetite.bytes(links, nodes, distance(spec)) + arbiters - links * size_of::<Target>() as u64
}

/// Refuses a run that cannot fit.
pub(super) fn ensure_room(spec: &NetworkSpec, workload: &dyn Workload) -> Result<()> {
    memory::ensure_for_run(run_bytes(spec, workload))
}

/// How many runs of some networks and workloads can go on at once, with room to spare for higher loads.
pub(super) fn runs_that_fit<'a>(
    runs: impl Iterator<Item = (&'a NetworkSpec, &'a dyn Workload)>,
) -> usize {
    let bytes = runs.map(|(spec, workload)| run_bytes(spec, workload)).max().unwrap_or(0);
    (memory::free_bytes() / (2 * bytes).max(1)).clamp(1, u32::MAX.into()) as usize
}
