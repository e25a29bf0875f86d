//! The fewest links between two halves of the live nodes. Routers stay whole, so the halves are as
//! even as they allow, and a node keeps the routers at which it enters and leaves on its own side.

use std::cmp::Reverse;

use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use super::refine::{Score, Split};
use super::{Accuracy, Adjacency, Figure, links};
use crate::topology::Topology;
use crate::topology::cube::Cube;

/// Every split of this many routers is tried.
const MOST_EXHAUSTED: usize = 25;
/// Searches start from fewer splits where their links would add up to more.
const START_ARCS: usize = 1 << 22;
const MOST_GROWN_STARTS: usize = 16;

/// Routers as vertices that can each go to either side.
struct Parts {
    graph: Adjacency,
    /// The live nodes on each vertex.
    nodes: Vec<i64>,
    /// By router, its vertex.
    vertices: Vec<u32>,
}

impl Parts {
    fn of(topology: &Topology) -> Self {
        let mut tied = UnionFind::new(topology.routers() as usize);
        for node in 0..topology.nodes() {
            topology.entry(node).map(|entry| tied.union(entry.router, topology.exit(node).router));
        }
        let (leaders, mut count) = (tied.into_labeling(), 0);
        let mut vertices = vec![0; leaders.len()];
        for router in (0..leaders.len()).filter(|&router| leaders[router] as usize == router) {
            vertices[router] = count;
            count += 1;
        }
        let vertices: Vec<_> = leaders.iter().map(|&leader| vertices[leader as usize]).collect();
        let mut nodes = vec![0; count as usize];
        for node in topology.live_nodes() {
            nodes[vertices[topology.exit(node).router as usize] as usize] += 1;
        }
        let edges: Vec<_> = links(topology)
            .map(|link| [link.from, link.to].map(|end| vertices[end.router as usize]))
            .filter(|[one, other]| one != other)
            .collect();
        Self { graph: Adjacency::undirected(nodes.len(), &edges), nodes, vertices }
    }

    fn split(&self, sides: Vec<bool>) -> Split<'_> {
        Split::new(&self.graph, &self.nodes, sides)
    }

    /// Visits the splits in Gray-code order, so that each is one move from the last.
    fn try_all(&self) -> Score {
        let mut split = self.split(vec![false; self.nodes.len()]);
        let scores = (1_u32..1 << (self.nodes.len() - 1)).map(|step| {
            split.flip(step.trailing_zeros() as usize);
            split.score()
        });
        scores.min().expect("there are two vertices")
    }

    /// Takes vertices in order until they have half of the nodes, and improves on that.
    fn improve(&self, order: impl IntoIterator<Item = usize>) -> Score {
        let mut wanted = self.nodes.iter().sum::<i64>() / 2;
        let mut sides = vec![false; self.nodes.len()];
        for vertex in order {
            if wanted > 0 && !sides[vertex] && self.nodes[vertex] <= wanted {
                sides[vertex] = true;
                wanted -= self.nodes[vertex];
            }
        }
        self.split(sides).refined()
    }

    /// All the vertices, breadth first from one.
    fn grown_from(&self, first: usize) -> Vec<usize> {
        let (mut seen, mut order) = (vec![false; self.nodes.len()], Vec::new());
        let mut is_new = |vertex: &usize| !std::mem::replace(&mut seen[*vertex], true);
        let mut visited = 0;
        for root in (first..self.nodes.len()).chain(0..first) {
            order.extend(Some(root).filter(&mut is_new));
            while let Some(&vertex) = order.get(visited) {
                order.extend(self.graph.neighbours(vertex).filter(&mut is_new));
                visited += 1;
            }
        }
        order
    }

    /// The split by node number, with each router that has no nodes beside most of its neighbours.
    /// It follows the subtrees of a tree and the groups of a dragonfly.
    fn by_node_number(&self, topology: &Topology) -> Score {
        let live: Vec<_> = topology.live_nodes().collect();
        let (mut sides, mut order) = (vec![None; self.nodes.len()], Vec::new());
        for (rank, &node) in live.iter().enumerate() {
            let vertex = self.vertices[topology.exit(node).router as usize] as usize;
            if sides[vertex].is_none() {
                sides[vertex] = Some(rank < live.len() / 2);
                order.push(vertex);
            }
        }
        let mut is_listed: Vec<_> = sides.iter().map(Option::is_some).collect();
        let mut visited = 0;
        while let Some(&vertex) = order.get(visited) {
            let around = || self.graph.neighbours(vertex);
            let votes = |side| around().filter(|&next| sides[next] == Some(side)).count();
            sides[vertex] = sides[vertex].or(Some(votes(true) > votes(false)));
            order.extend(around().filter(|&next| !std::mem::replace(&mut is_listed[next], true)));
            visited += 1;
        }
        self.split(sides.into_iter().map(|side| side == Some(true)).collect()).refined()
    }
}

pub fn search(topology: &Topology) -> Option<Figure<u64>> {
    let parts = Parts::of(topology);
    let count = parts.nodes.len();
    parts.nodes.iter().filter(|&&nodes| nodes > 0).nth(1)?;
    if count <= MOST_EXHAUSTED {
        return Some(Figure::exact(parts.try_all().links as u64));
    }
    let starts = (START_ARCS / (parts.graph.arcs() + count)).min(MOST_GROWN_STARTS);
    let grown = (0..starts)
        .into_par_iter()
        .map(|start| parts.improve(parts.grown_from(start * count / starts)));
    let sliced = topology.shape_as::<Cube>().map(|cube| parts.improve(in_slices(cube, count)));
    let best = grown.chain(sliced).chain([parts.by_node_number(topology)]).min()?;
    let accuracy = if best.links == 0 { Accuracy::Exact } else { Accuracy::UpperBound };
    Some(Figure { value: best.links as u64, accuracy })
}

/// A cube's routers, slice by slice across its longest dimension.
fn in_slices(cube: &Cube, routers: usize) -> impl Iterator<Item = usize> {
    let mut axes = cube.axes().to_vec();
    axes.sort_by_key(|axis| Reverse(axis.size));
    (0..routers as u32).map(move |mut rank| {
        let offsets = axes.iter().rev().map(|axis| {
            let coordinate = rank % axis.size;
            rank /= axis.size;
            coordinate * axis.stride
        });
        offsets.sum::<u32>() as usize
    })
}
