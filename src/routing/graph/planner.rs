//! Fills in a port and a layer for every router and destination.

use std::hint::select_unpredictable;
use std::sync::Arc;

use rayon::prelude::*;

use super::links::Links;
use super::order::{Level, Order, layers_for, top_level};
use super::search::{NO_PORT, Paths, Search, Ties};
use super::tree::{Loads, Tree};
use crate::memory;
use crate::routing::{Choice, Choices, Context, Head, Routing};
use crate::topology::Port;
use crate::units::{PortId, RouterId, VcMask};
use crate::{Error, Result};

/// The most routers times routers with nodes. Each such cell takes two bytes.
const MOST_CELLS: u64 = 1 << 29;
/// The most one-way links times routers with nodes, which is the work of one search for each.
const MOST_WORK: u64 = 1 << 33;
/// Past this much work for one pass, the nodes of a router share their routes.
const SHARING_WORK: u64 = 1 << 26;
/// Past this much work for one pass, ties are left as lots decided them.
const BALANCING_WORK: u64 = 1 << 27;
/// The work that may go into further passes, and into trying alternatives.
const SPARE_WORK: u64 = 1 << 24;
const MOST_PASSES: u64 = 12;
const MOST_ROOTS: u64 = 24;
/// Orders are compared on the paths to this many routers.
const SAMPLED_EXITS: usize = 64;
/// A further layer leaves each with fewer VCs, so it must cut the peak load to this fraction.
const WORTH_A_LAYER: f64 = 0.9;

/// The nodes that share one tree of routes.
struct Column {
    exit: RouterId,
    receivers: u32,
}

/// Too few layers were offered: it takes this many at least.
pub struct NeedsLayers(pub u32);

/// A port for each column and router.
pub struct Plan<'a> {
    order: &'a Order,
    layers: u32,
    ports: Vec<PortId>,
    peak_load: f64,
}

/// Plans routes on one network.
pub struct Planner<'a> {
    context: &'a Context,
    pub links: Links<'a>,
    columns: Vec<Column>,
    column_of_node: Vec<u32>,
}

impl<'a> Planner<'a> {
    /// A network past the limits is refused.
    pub fn new(context: &'a Context) -> Result<Self> {
        let topology = context.topology.as_ref();
        let links = Links::new(topology);
        let sizes = [
            (links.routers() as u64, "routers", MOST_CELLS),
            (links.outgoing.links(), "one-way links", MOST_WORK),
        ];
        let exits = links.exits.len() as u64;
        let remedy = "use a smaller network, or a built-in topology without faults";
        if let Some((count, what, most)) = sizes.iter().find(|size| size.0 * exits > size.2) {
            return Err(Error::new(
                format!(
                    "routing on a graph is limited to {most} {what} times routers with nodes, and \
                     this network has {count} times {exits}"
                ),
                remedy,
            ));
        }
        // The best table so far is kept while the next is made.
        memory::ensure(
            sizes[0].0 * exits * 2 * size_of::<u16>() as u64,
            "routing on this graph",
            remedy,
        )?;
        let shares = u64::from(topology.nodes()) * (sizes[0].0 + sizes[1].0) > SHARING_WORK;
        let mut columns = Vec::new();
        let mut column_of_node = vec![0; topology.nodes() as usize];
        let mut column_of_exit = vec![None; links.routers()];
        for node in topology.live_nodes() {
            let exit = topology.exit(node).router;
            let column = column_of_exit[exit as usize].filter(|_| shares).unwrap_or_else(|| {
                columns.push(Column { exit, receivers: 0 });
                columns.len() - 1
            });
            columns[column].receivers += 1;
            column_of_exit[exit as usize] = Some(column);
            column_of_node[node as usize] = column as u32;
        }
        Ok(Self { context, links, columns, column_of_node })
    }

    fn search_work(&self) -> u64 {
        self.links.routers() as u64 + self.links.outgoing.links()
    }

    fn pass_work(&self) -> u64 {
        self.search_work() * self.columns.len() as u64
    }

    /// As many orders as there is time to compare.
    pub fn orders(&self) -> Vec<Order> {
        let roots = SPARE_WORK / (self.search_work() * SAMPLED_EXITS as u64);
        Order::candidates(&self.links, roots.clamp(2, MOST_ROOTS) as usize)
    }

    /// Measures the paths to a sample of the destinations.
    fn sample<T>(&self, order: &Order, paths: Paths, measure: impl Fn(&Search) -> T) -> Vec<T> {
        let (exits, mut search) = (&self.links.exits, Search::new(&self.links, order));
        let sample = exits.iter().step_by(exits.len().div_ceil(SAMPLED_EXITS) | 1);
        let measured = sample.map(|&exit| {
            search.run(exit, paths);
            measure(&search)
        });
        measured.collect()
    }

    /// Shortest paths in at most `most_layers` layers.
    pub fn shortest<'o>(
        &self,
        orders: &'o [Order],
        most_layers: u32,
    ) -> Result<Plan<'o>, NeedsLayers> {
        let (least_layers, order) = self.flattest(orders);
        if least_layers > most_layers {
            return Err(NeedsLayers(least_layers));
        }
        // The sample may have missed the worst path, and in a large network a second try is dear.
        let is_small = self.pass_work() <= SPARE_WORK;
        let mut layers = (least_layers + u32::from(!is_small)).min(most_layers);
        let plan = loop {
            match self.plan(order, layers, Paths::Shortest) {
                Err(NeedsLayers(needed)) if needed <= most_layers => layers = needed,
                outcome => break outcome?,
            }
        };
        if !is_small || plan.layers == most_layers {
            return Ok(plan);
        }
        let roomier = self.plan(order, plan.layers + 1, Paths::Shortest)?;
        Ok(if roomier.peak_load < WORTH_A_LAYER * plan.peak_load { roomier } else { plan })
    }

    /// The layers that [`shortest`](Self::shortest) needs.
    pub fn layers_for_shortest(&self, orders: &[Order]) -> u32 {
        self.fewest_layers(self.flattest(orders).1, Paths::Shortest)
    }

    /// The fewest layers that hold one of the paths for every pair of nodes that has any.
    fn fewest_layers(&self, order: &Order, paths: Paths) -> u32 {
        let levels = self.links.exits.par_iter().map_init(
            || Search::new(&self.links, order),
            |search, &exit| {
                search.run(exit, paths);
                search.highest_level()
            },
        );
        levels.max().map_or(1, layers_for)
    }

    /// The order whose sampled shortest paths have the lowest levels, and the layers for those.
    fn flattest<'o>(&self, orders: &'o [Order]) -> (u32, &'o Order) {
        let score = |order| {
            let levels = self.sample(order, Paths::Shortest, |search| {
                let layers = search.levels().flatten().map(layers_for);
                layers
                    .fold((1, 0), |(most, sum), layers| (layers.max(most), sum + u64::from(layers)))
            });
            let most = levels.iter().map(|&(most, _)| most).max().unwrap_or(1);
            (most, levels.iter().map(|&(_, sum)| sum).sum::<u64>())
        };
        let scores: Vec<_> = orders.par_iter().map(score).collect();
        let best = scores.into_iter().zip(orders).min_by_key(|&(score, _)| score);
        best.map(|((layers, _), order)| (layers, order)).expect("there is an order")
    }

    /// Paths that are as short as `layers` layers allow.
    pub fn legal<'o>(&self, orders: &'o [Order], layers: u32) -> Result<Plan<'o>, NeedsLayers> {
        let paths = Paths::UpTo(top_level(layers));
        let score = |order| {
            let figures = self.sample(order, paths, |search| {
                (search.levels().filter(Option::is_none).count(), search.total_hops())
            });
            figures.into_iter().fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1))
        };
        let mut scored: Vec<_> = orders.par_iter().map(|order| (score(order), order)).collect();
        scored.sort_by_key(|&(score, _)| score);
        let plan = scored.into_iter().find_map(|(_, order)| self.plan(order, layers, paths).ok());
        plan.ok_or_else(|| {
            let needs =
                orders.iter().map(|order| self.fewest_layers(order, Paths::UpTo(Level::MAX)));
            NeedsLayers(needs.min().expect("there is an order"))
        })
    }

    /// The best balanced plan that there is time to find.
    fn plan<'o>(
        &self,
        order: &'o Order,
        layers: u32,
        paths: Paths,
    ) -> Result<Plan<'o>, NeedsLayers> {
        let has_switches = self.links.entries.len() * 8 < self.links.routers() * 7;
        let pattern = if has_switches { Ties::Rotating } else { Ties::LowestPort };
        let plan_with = |ties| {
            Ok(self.balance(self.plant(order, layers, paths, ties)?, ties == Ties::Scattered))
        };
        if self.pass_work() > SPARE_WORK {
            return plan_with(if has_switches { pattern } else { Ties::Scattered });
        }
        let (regular, scattered) =
            rayon::join(|| plan_with(pattern), || plan_with(Ties::Scattered));
        let (regular, scattered) = (regular?, scattered?);
        Ok(if regular.peak_load <= scattered.peak_load { regular } else { scattered })
    }

    /// A legal tree for each column, with no thought of load.
    fn plant<'o>(
        &self,
        order: &'o Order,
        layers: u32,
        paths: Paths,
        ties: Ties,
    ) -> Result<Plan<'o>, NeedsLayers> {
        let top = top_level(layers);
        let mut ports = vec![0; self.columns.len() * self.links.routers()];
        let trees = ports.par_chunks_mut(self.links.routers()).zip(&self.columns).enumerate();
        let levels = trees.map_init(
            || Search::new(&self.links, order),
            |search, (index, (ports, column))| {
                search.run(column.exit, paths);
                search.choose_ports(top, ties, index as u32, ports);
                if paths != Paths::Shortest && search.levels().any(|level| level.is_none()) {
                    search.run(column.exit, Paths::UpTo(Level::MAX));
                }
                search.highest_level()
            },
        );
        match levels.find_first(|&level| level > top) {
            Some(level) => Err(NeedsLayers(layers_for(level))),
            None => Ok(Plan { order, layers, ports, peak_load: f64::INFINITY }),
        }
    }

    /// Evens out the load of uniform traffic. Fitting each tree to those before it, `one_by_one`,
    /// ends better than starting from them all, unless they have a pattern worth keeping.
    fn balance<'o>(&self, mut plan: Plan<'o>, one_by_one: bool) -> Plan<'o> {
        if self.pass_work() > BALANCING_WORK {
            return plan;
        }
        let mut tree = Tree::new(&self.links, plan.order, top_level(plan.layers));
        let (mut loads, routers) = (Loads::new(&self.links), self.links.routers());
        for (ports, column) in plan.ports.chunks_mut(routers).zip(&self.columns) {
            tree.load(column.exit, ports);
            tree.add_to(&mut loads, column.receivers);
            if one_by_one {
                tree.improve(&mut loads, column.receivers, ports);
            }
        }
        for _ in 0..(SPARE_WORK / self.pass_work()).min(MOST_PASSES) {
            let mut moved = false;
            for (ports, column) in plan.ports.chunks_mut(routers).zip(&self.columns) {
                tree.load(column.exit, ports);
                moved |= tree.improve(&mut loads, column.receivers, ports);
            }
            if !moved {
                break;
            }
        }
        Plan { peak_load: loads.peak(), ..plan }
    }

    /// Spreads the destinations over the layers, and the layers over all the VCs.
    pub fn finish(&self, plan: Plan) -> Result<Arc<dyn Routing>> {
        let Plan { order, layers, ports: mut cells, .. } = plan;
        let (topology, routers) = (&self.context.topology, self.links.routers());
        let layer_bits = layers.next_power_of_two().ilog2();
        let most_ports = usize::from(NO_PORT >> layer_bits);
        if (0..topology.routers()).any(|router| topology.outputs(router).len() > most_ports) {
            let cause =
                format!("with {layers} layers a router may have {most_ports} ports at most");
            return Err(Error::new(cause, "use fewer VCs").about("router.vcs"));
        }
        cells.par_chunks_mut(routers).zip(&self.columns).enumerate().for_each_init(
            || (Tree::new(&self.links, order, top_level(layers)), vec![NO_PORT; routers]),
            |(tree, ports), (index, (cells, column))| {
                ports.copy_from_slice(cells);
                cells.fill(NO_PORT);
                tree.load(column.exit, ports);
                tree.assign_layers(index as u32 % layers, |router, layer| {
                    cells[router as usize] = ports[router as usize] << layer_bits | layer as u16;
                });
            },
        );
        let vcs = self.context.vcs;
        Ok(Arc::new(PortTable {
            destinations: (0..)
                .zip(&self.column_of_node)
                .map(|(node, &column)| (topology.exit(node), column * routers as u32))
                .collect(),
            cells,
            layer_bits,
            layer_vcs: std::array::from_fn(|layer| {
                VcMask::share(layer as u32 % layers, layers, vcs)
            }),
            any_vc: VcMask::all(vcs),
            disconnection: self.links.disconnection(),
        }))
    }
}

const MOST_LAYERS: usize = VcMask::CAPACITY as usize;

/// A port and a layer for each destination and router. Packets carry no state.
struct PortTable {
    /// By node, its exit and where its cells begin.
    destinations: Vec<(Port, u32)>,
    /// A port above `layer_bits` bits of layer, or [`NO_PORT`].
    cells: Vec<u16>,
    layer_bits: u32,
    layer_vcs: [VcMask; MOST_LAYERS],
    any_vc: VcMask,
    disconnection: Option<Error>,
}

impl Routing for PortTable {
    #[inline(always)]
    fn route(&self, head: Head, choices: &mut Choices) {
        let (exit, first_cell) = self.destinations[head.destination as usize];
        let cell = self.cells[(first_cell + head.router) as usize];
        let has_arrived = head.router == exit.router;
        let port = select_unpredictable(has_arrived, exit.port, cell >> self.layer_bits);
        let layer = usize::from(cell) & ((1 << self.layer_bits) - 1);
        let vcs =
            select_unpredictable(has_arrived, self.any_vc, self.layer_vcs[layer % MOST_LAYERS]);
        if has_arrived | (cell != NO_PORT) {
            choices.push(Choice::new(port, vcs, 0));
        }
    }

    fn defect(&self) -> Option<Error> {
        self.disconnection.clone()
    }
}
