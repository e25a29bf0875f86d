//! A split of a graph in two, and the Fiduccia–Mattheyses search that improves it.

use std::collections::BinaryHeap;

use super::Adjacency;

/// A pass gives up after this many moves that have not bettered its best.
const PATIENCE_MOVES: usize = 2000;
/// There are fewer passes where the links that they look at would add up to more.
const PASS_ARCS: usize = 1 << 22;
const MOST_PASSES: usize = 16;

/// How good a split is. Evenness comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    unevenness: i64,
    pub links: i64,
}

pub struct Split<'a> {
    graph: &'a Adjacency,
    /// The live nodes on each vertex.
    nodes: &'a [i64],
    sides: Vec<bool>,
    /// By vertex, how many fewer links would be cut if it changed sides.
    gains: Vec<i64>,
    /// The nodes on the `true` side less those on the other.
    excess: i64,
    links: i64,
}

fn sign(is_positive: bool) -> i64 {
    if is_positive { 1 } else { -1 }
}

impl<'a> Split<'a> {
    pub fn new(graph: &'a Adjacency, nodes: &'a [i64], sides: Vec<bool>) -> Self {
        let gain = |vertex: usize| {
            graph.neighbours(vertex).map(|next| sign(sides[next] != sides[vertex])).sum()
        };
        let gains: Vec<i64> = (0..sides.len()).map(gain).collect();
        let links = (gains.iter().sum::<i64>() + graph.arcs() as i64) / 4;
        let excess = sides.iter().zip(nodes).map(|(&side, nodes)| sign(side) * nodes).sum();
        Self { graph, nodes, sides, gains, excess, links }
    }

    pub fn score(&self) -> Score {
        Score { unevenness: self.excess.abs(), links: self.links }
    }

    /// Moves a vertex to the other side.
    #[inline]
    pub fn flip(&mut self, vertex: usize) {
        let side = !self.sides[vertex];
        self.sides[vertex] = side;
        self.excess += 2 * sign(side) * self.nodes[vertex];
        self.links -= self.gains[vertex];
        self.gains[vertex] *= -1;
        for next in self.graph.neighbours(vertex) {
            self.gains[next] += 2 * sign(self.sides[next] != side);
        }
    }

    /// The best score that passes of moves reach.
    pub fn refined(mut self) -> Score {
        let size = self.graph.arcs() + self.sides.len();
        for _ in 0..(PASS_ARCS / size).clamp(1, MOST_PASSES) {
            let before = self.score();
            self.pass();
            if self.score() == before {
                break;
            }
        }
        self.score()
    }

    /// Vertices queue by side, and apart from both if they have no nodes.
    fn queue_of(&self, vertex: usize) -> usize {
        if self.nodes[vertex] == 0 { 2 } else { usize::from(self.sides[vertex]) }
    }

    /// Makes the best move off the heavier side again and again, even at a loss, with each vertex
    /// moving once. Then goes back to the best split on the way.
    fn pass(&mut self) {
        let mut queues = [0, 1, 2].map(|queue| {
            let members = (0..self.sides.len()).filter(|&vertex| self.queue_of(vertex) == queue);
            members.map(|vertex| (self.gains[vertex], 0, vertex)).collect::<BinaryHeap<_>>()
        });
        let (mut has_moved, mut moves) = (vec![false; self.sides.len()], Vec::new());
        let (mut best, mut best_moves) = (self.score(), 0);
        while moves.len() < best_moves + PATIENCE_MOVES {
            for queue in &mut queues {
                let is_stale =
                    |&(gain, _, at): &(i64, usize, usize)| has_moved[at] || gain != self.gains[at];
                while queue.peek().is_some_and(is_stale) {
                    queue.pop();
                }
            }
            let open = queues.iter().zip([self.excess <= 0, self.excess >= 0, true]);
            let heads = open.filter_map(|(queue, is_open)| queue.peek().filter(|_| is_open));
            let Some(&(_, _, vertex)) = heads.max() else { break };
            self.flip(vertex);
            has_moved[vertex] = true;
            moves.push(vertex);
            // Among equal gains the latest goes first, which moves whole clusters.
            for next in self.graph.neighbours(vertex).filter(|&next| !has_moved[next]) {
                queues[self.queue_of(next)].push((self.gains[next], moves.len(), next));
            }
            if self.score() < best {
                (best, best_moves) = (self.score(), moves.len());
            }
        }
        moves[best_moves..].iter().for_each(|&vertex| self.flip(vertex));
    }
}
