//! The interface of a process, and what runs processes on the network.

mod execution;
mod io;
mod machine;
mod post;
mod tally;

pub use io::Io;
pub use machine::Machine;
pub use tally::{Sent, Tally};

use super::ProcessId;
use crate::random::Seed;
use crate::workloads::Outcome;

/// What one process sends to another.
pub trait Message: Send {
    /// The name under which messages like this are counted.
    fn kind(&self) -> &'static str;

    /// The flits that it has beyond `workload.message_flits`.
    fn payload_flits(&self) -> u32 {
        0
    }
}

/// A state machine on one node. Handlers take no simulated time, unless
/// `workload.handler_cycles` gives them some.
pub trait Process: Send + Sized + 'static {
    /// What it sends and receives.
    type Message: Message;
    /// What it reminds itself of: `()` if there is one thing or none.
    type Timer: Send;

    /// Runs in cycle 0.
    fn start(&mut self, io: &mut Io<'_, Self>);

    /// Runs when a message has arrived. Those of one sender come in the order of sending.
    fn receive(&mut self, from: ProcessId, message: Self::Message, io: &mut Io<'_, Self>);

    /// Runs when an [`Io::after`] or an [`Io::compute`] is due.
    fn timer(&mut self, _timer: Self::Timer, _io: &mut Io<'_, Self>) {}
}

/// A set of processes, and the judge of what they did.
pub trait Algorithm: Send + Sync + 'static {
    /// The state machine.
    type Process: Process;

    /// Every process in its first state, by id. The seed is for drawing their inputs.
    fn processes(&self, seed: Seed) -> Vec<Self::Process>;

    /// For processes that cannot tell when the work is done: the number of calls of
    /// [`Io::complete_task`] that ends the run. Otherwise it ends when all have finished.
    fn tasks(&self) -> Option<u64> {
        None
    }

    /// Reads the results off the processes. The counts of messages are added afterwards, and so is
    /// a failure if the run hung and this reports none.
    fn outcome(&self, processes: &[Self::Process], tally: &Tally) -> Outcome;
}
