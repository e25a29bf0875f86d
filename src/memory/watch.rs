//! Stops a run before its backlog fills the memory. No estimate foresees how many packets pile up.

use indicatif::HumanBytes;

use super::{Room, TRIFLE_BYTES, physical_bytes};
use crate::{Error, Result};

/// Follows the memory of one run.
#[derive(Debug)]
pub(crate) struct Watch {
    physical_bytes: u64,
    last_work: u64,
    /// Absent until the first look, by when the network's own tables have been touched.
    seen: Option<Seen>,
}

#[derive(Debug)]
struct Seen {
    first_free_bytes: u64,
    least_free_bytes: u64,
    largest_step_bytes: u64,
}

impl Watch {
    /// A few milliseconds of simulation, which cannot allocate much more than a trifle.
    const WORK_BETWEEN_LOOKS: u64 = 1 << 17;

    pub fn new() -> Self {
        Self { physical_bytes: physical_bytes(), last_work: 0, seen: None }
    }

    /// Fails if the run's next growth might not fit. `work` counts whatever may take memory.
    #[inline]
    pub fn check(&mut self, work: u64) -> Result<()> {
        if work < self.last_work + Self::WORK_BETWEEN_LOOKS {
            return Ok(());
        }
        self.last_work = work;
        self.look()
    }

    #[cold]
    fn look(&mut self) -> Result<()> {
        let room = Room::now(self.physical_bytes);
        let seen = self.seen.get_or_insert(Seen {
            first_free_bytes: room.free_bytes(),
            least_free_bytes: room.free_bytes(),
            largest_step_bytes: 0,
        });
        let step_bytes = seen.least_free_bytes.saturating_sub(room.free_bytes());
        seen.least_free_bytes -= step_bytes;
        seen.largest_step_bytes = seen.largest_step_bytes.max(step_bytes);
        // A list grows by doubling, and a few may do so together.
        let grown_bytes = seen.first_free_bytes - seen.least_free_bytes;
        let next_bytes = grown_bytes.min(4 * seen.largest_step_bytes);
        let spare_bytes = TRIFLE_BYTES.max(room.limit_bytes / 16);
        if step_bytes == 0 || next_bytes + spare_bytes <= room.free_bytes() {
            return Ok(());
        }
        let [used, limit] = [room.used_bytes, room.limit_bytes].map(HumanBytes);
        Err(Error::new(
            format!("the run's backlog has filled {used} of the {limit} of memory, and is growing"),
            "send less traffic, shorten the buffers or the run, or use a machine with more memory",
        ))
    }
}
