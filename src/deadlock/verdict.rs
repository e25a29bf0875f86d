//! What a check finds.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{Certificate, Fault, GraphSize, Place, Witness};

/// The answer of a check, in a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// No traffic can lock the network.
    DeadlockFree,
    /// Some traffic can.
    Deadlock,
    /// Some packet can fail to arrive even in an empty network.
    Unreachable,
    /// Neither a proof nor a deadlock was found.
    Undecided,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DeadlockFree => "deadlock-free",
            Self::Deadlock => "deadlock",
            Self::Unreachable => "unreachable",
            Self::Undecided => "undecided",
        })
    }
}

/// A verdict with its evidence.
#[derive(Debug, Clone)]
pub enum Finding {
    /// The proof.
    DeadlockFree(Certificate),
    /// Packets that block each other for good.
    Deadlock(Witness),
    /// A route that does not arrive.
    Unreachable(Fault),
    /// Why there is no answer.
    Undecided {
        /// A phrase in lower case.
        reason: String,
        /// A cycle of dependences, if the check got that far.
        cycle: Vec<Place>,
    },
}

/// The result of a [check](super::check()).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Check {
    /// What it found.
    pub finding: Finding,
    /// The graph, unless that was too large to build.
    pub size: Option<GraphSize>,
    /// A route that can go round in a circle, although it always has a way to its destination.
    pub livelock: Option<Fault>,
    /// Whether requests that wait for their replies to leave were taken into account.
    pub includes_replies: bool,
}

impl Check {
    /// The answer in a word.
    pub fn verdict(&self) -> Verdict {
        match self.finding {
            Finding::DeadlockFree(_) => Verdict::DeadlockFree,
            Finding::Deadlock(_) => Verdict::Deadlock,
            Finding::Unreachable(_) => Verdict::Unreachable,
            Finding::Undecided { .. } => Verdict::Undecided,
        }
    }

    /// A cycle of dependences, each channel waiting for the next. A proof has none.
    pub fn cycle(&self) -> &[Place] {
        match &self.finding {
            Finding::Deadlock(witness) => &witness.cycle,
            Finding::Undecided { cycle, .. } => cycle,
            _ => &[],
        }
    }
}
