//! The ways in which a run can end.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The mean latency is known to the precision asked for.
    Converged,
    /// Some queue grows without bound, so there is a throughput and no latency.
    Saturated,
    /// Some packets will never move again.
    Deadlocked,
    /// A workload with an end has reached it.
    Completed,
    /// None of the others was shown in the time allowed.
    Inconclusive,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
