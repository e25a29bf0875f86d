//! Routes that do not arrive: dead ends and loops.

use super::routes::{ARRIVED, LOST, Next, Routes};
use crate::deadlock::route_fault::{Fault, FaultKind};
use crate::topology::Target;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mark {
    New,
    OnPath,
    Done,
}

impl Routes<'_> {
    /// A route that loses its packet, or else one that can go round in a circle.
    pub fn fault(&self) -> Option<Fault> {
        if self.has_lost_packets {
            return self.dead_end();
        }
        let circle = self.circle(|_| true)?;
        let arrives = self.can_arrive();
        Some(match self.circle(|decision| !arrives[decision]) {
            Some(trap) => self.fault_along(&trap, FaultKind::EndlessLoop),
            None => self.fault_along(&circle, FaultKind::PossibleLoop),
        })
    }

    fn dead_end(&self) -> Option<Fault> {
        (0..self.decisions.len() as u32).find_map(|decision| {
            let nexts = self.nexts(decision);
            if nexts.is_empty() {
                return Some(self.fault_along(&[decision], FaultKind::NoChoice));
            }
            let port = self.ways(decision)[nexts.iter().position(|&next| next == LOST)?].port;
            let link =
                self.topology.outputs(self.decisions[decision as usize].router).nth(port.into());
            let kind = match link.map(|link| self.topology.target(link)) {
                Some(Target::Node(node)) => FaultKind::WrongNode { node },
                _ => FaultKind::NoLink { port },
            };
            Some(self.fault_along(&[decision], kind))
        })
    }

    /// Decisions that lead back to the first, which is listed again. They are found from the
    /// decisions that pass a test.
    fn circle(&self, is_root: impl Fn(usize) -> bool) -> Option<Vec<u32>> {
        let mut marks = vec![Mark::New; self.decisions.len()];
        let mut path: Vec<(u32, &[Next])> = Vec::new();
        for root in 0..marks.len() {
            if marks[root] != Mark::New || !is_root(root) {
                continue;
            }
            let (mut decision, mut rest) = (root as u32, self.nexts(root as u32));
            marks[root] = Mark::OnPath;
            loop {
                let Some((&next, later)) = rest.split_first() else {
                    marks[decision as usize] = Mark::Done;
                    let Some(caller) = path.pop() else { break };
                    (decision, rest) = caller;
                    continue;
                };
                rest = later;
                match marks.get(next as usize) {
                    Some(Mark::New) => {
                        marks[next as usize] = Mark::OnPath;
                        path.push((decision, rest));
                        (decision, rest) = (next, self.nexts(next));
                    }
                    Some(Mark::OnPath) => {
                        let path = path.iter().map(|&(earlier, _)| earlier).chain([decision]);
                        return Some(path.skip_while(|&d| d != next).chain([next]).collect());
                    }
                    _ => {}
                }
            }
        }
        None
    }

    /// By decision, whether some route leads from it to the destination.
    fn can_arrive(&self) -> Vec<bool> {
        let count = self.decisions.len();
        let mut backwards: Vec<_> = (0..count as u32)
            .flat_map(|from| self.nexts(from).iter().map(move |&to| (to, from)))
            .collect();
        backwards.sort_unstable();
        let (mut arrives, mut pending) = (vec![false; count], vec![ARRIVED]);
        while let Some(to) = pending.pop() {
            let first = backwards.partition_point(|pair| pair.0 < to);
            for &(_, from) in backwards[first..].iter().take_while(|pair| pair.0 == to) {
                if !std::mem::replace(&mut arrives[from as usize], true) {
                    pending.push(from);
                }
            }
        }
        arrives
    }

    /// The fault of a shortest route from a source that ends with the given decisions.
    fn fault_along(&self, ending: &[u32], kind: FaultKind) -> Fault {
        let mut decisions: Vec<u32> = ending.iter().rev().copied().collect();
        let mut at = ending[0];
        let entered = self.entries.iter().map(|entry| entry.decision).max().unwrap_or(0);
        // In breadth-first order, the first decision that leads to another is nearer to a source.
        let mut parents = vec![0; self.decisions.len()];
        for from in (0..at).rev() {
            for &next in self.nexts(from).iter().filter(|&&next| next < LOST) {
                parents[next as usize] = from;
            }
        }
        while at > entered {
            at = parents[at as usize];
            decisions.push(at);
        }
        let entry = self.entries.iter().find(|entry| entry.decision == at);
        Fault {
            source: entry.expect("the first decisions are those of the sources").source,
            destination: self.destination,
            kind,
            route: decisions.iter().rev().map(|&d| self.decisions[d as usize].router).collect(),
        }
    }
}
