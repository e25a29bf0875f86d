//! Whatever is given is refused clearly, or runs with its flits conserved.

mod edges;
mod exercise;
#[cfg(target_os = "linux")]
mod memory;
mod mutations;
mod readers;
mod settings_space;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

/// A small file of each kind. All suit a network of four nodes.
const SAMPLES: [(&str, &str); 11] = [
    ("links.csv", "from,to,cycles,flit_cycles,one_way\n0,1,2,1,no\n1,2,1,2,\n2,3,3,,no\n3,0,,,\n"),
    ("named.csv", "from,to\nOslo,Bern\nBern,\"New York\"\nBern,Rome\nRome,Oslo\n"),
    (
        "net.anynet",
        "router 0 node 0 router 1 2\nrouter 1 node 1 router 2\nrouter 2 node 2 node 3\n",
    ),
    ("nodes.csv", "router,nodes\n0,2\n1,1\n2,0\n"),
    (
        "routes.csv",
        "router,destination,next,vcs,index,next_index,escape,hops_left\n0,1,1,0-1,,,,\n0,2,1\n\
         0,3,1,0,,1,no,2\n1,0,0\n1,2,2\n1,3,2\n1,3,2,0,1,0,,\n2,0,1\n2,1,1\n2,3,3\n3,0,2\n3,1,2\n3,2,2\n",
    ),
    ("graph.csv", "from,to,weight\n0,1,2.5\n1,2,1\n2,3,3\n3,0,15\n0,2,7\n"),
    ("tasks.csv", "cycles,node\n120,0\n30,1\n450,0\n8,3\n"),
    ("farm.csv", "cycles,argument_flits,result_flits\n120,3,4\n30,1,9\n450,0,2\n"),
    (
        "trace.csv",
        "cycle,source,destination,flits,id,after,class\n0,0,3,4,1,,0\n5,1,2,2,2,1,\n9,3,0,1,3,1 2,\n",
    ),
    ("rates.csv", "source,destination,rate\n0,1,0.1\n1,3,0.25\n2,0,0.05\n"),
    ("square.csv", ",0,1,2,3\n0,0,0.1,0,0\n1,0,0,0.2,0\n2,0.1,0,0,0\n3,0,0,0,0.3\n"),
];

/// The settings that read each sample.
const READERS: [&str; 11] = [
    "topology.kind=graph topology.file=links.csv",
    "topology.kind=graph topology.file=named.csv",
    "topology.kind=graph topology.file=net.anynet",
    "topology.kind=graph topology.file=links.csv topology.nodes_file=nodes.csv",
    "topology.kind=line topology.size=4 routing.algorithm=file routing.file=routes.csv",
    "topology.size=2x2 workload.kind=bellman-ford workload.graph=graph.csv",
    "topology.size=2x2 workload.kind=batch-balancing workload.file=tasks.csv",
    "topology.size=2x2 workload.kind=task-farm workload.file=farm.csv",
    "topology.size=2x2 workload.kind=trace workload.file=trace.csv",
    "topology.size=2x2 workload.kind=matrix workload.file=rates.csv",
    "topology.size=2x2 workload.kind=matrix workload.file=square.csv",
];

/// Runs a case for each seed, and fails with all those that panic. A case keeps its input in the
/// string. `FLITSIM_SEEDS=1000..9000` chooses other seeds than the `usual`.
fn for_seeds(usual: Range<u64>, mut case: impl FnMut(&mut Random, &mut String)) {
    let seeds = std::env::var("FLITSIM_SEEDS").map_or(usual, |seeds| {
        let (from, to) = seeds.split_once("..").expect("FLITSIM_SEEDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    });
    let fails = |seed: &u64| {
        let (mut random, mut input) = (Random::seed_from_u64(*seed), String::new());
        let outcome = catch_unwind(AssertUnwindSafe(|| case(&mut random, &mut input)));
        outcome.inspect_err(|_| eprintln!("seed {seed} failed: {input}\n")).is_err()
    };
    let failed: Vec<_> = seeds.filter(fails).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}
