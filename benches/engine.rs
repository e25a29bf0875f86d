//! The engine's time per flit-hop in the steady state, through the library.

mod common;

use std::time::{Duration, Instant};

use criterion::{Criterion, criterion_group, criterion_main};
use flitsim::network::Tiling;
use flitsim::study::{Scenario, Simulation};

use common::{Case, MESH_ROWS, MeshRow, other_networks};

const WARMUP_CYCLES: u64 = 1000;
const STEP_CYCLES: u64 = 20;

fn time_flit_hop(criterion: &mut Criterion, case: &Case, tiling: Option<Tiling>) {
    let Scenario { network, workload, .. } = Scenario::from_arguments(&case.settings).unwrap();
    let tiling = tiling.unwrap_or_else(|| Tiling::new(&network, 1));
    let mut simulation = Simulation::tiled(&network, workload.as_ref(), 1, tiling).unwrap();
    simulation.run_until(WARMUP_CYCLES, |_| {}).unwrap();
    // One iteration is one flit-hop. A cycle holds many, so the time is scaled to those asked for.
    criterion.bench_function(&case.name, |bencher| {
        bencher.iter_custom(|flit_hops| {
            let (before, started) = (simulation.network.flit_hops(), Instant::now());
            while simulation.network.flit_hops() < before + flit_hops {
                simulation.run_until(simulation.network.now() + STEP_CYCLES, |_| {}).unwrap();
            }
            started
                .elapsed()
                .mul_f64(flit_hops as f64 / (simulation.network.flit_hops() - before) as f64)
        });
    });
}

fn networks(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    for case in MESH_ROWS.map(MeshRow::case).into_iter().chain(other_networks(folder.path())) {
        time_flit_hop(criterion, &case, None);
    }
}

/// What borders cost a large mesh, and what meeting after every round costs two threads on a small one.
fn tiles(criterion: &mut Criterion) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let (small, large) = (MESH_ROWS[1], MESH_ROWS[4]);
    let rows = [
        (large, 1, 1),
        (large, 2, 1),
        (large, 16, 1),
        (large, 64, 1),
        (small, 2, 1),
        (small, 2, 2),
    ];
    for (row, tiles, threads) in rows {
        let name = format!("{}, tiles: {tiles}, threads: {threads}", row.case().name);
        let tiling =
            Tiling { tiles, parallel_flit_hops: (threads > 1).then_some(0), ..Tiling::WHOLE };
        // A `Criterion` stays on its thread, so each row in the pool has its own.
        match threads {
            1 => time_flit_hop(criterion, &Case { name, ..row.case() }, Some(tiling)),
            _ => pool.install(|| {
                time_flit_hop(
                    &mut brief().configure_from_args(),
                    &Case { name, ..row.case() },
                    Some(tiling),
                )
            }),
        }
    }
}

fn brief() -> Criterion {
    Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
}

criterion_group! {
    name = benches;
    config = brief();
    targets = networks, tiles
}
criterion_main!(benches);
