//! The threads that a study may use.

use std::num::NonZeroUsize;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result, memory};

pub(crate) fn count() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// The threads asked for, or else one for each core, as far as the memory has room for them.
pub(crate) fn threads_or_all(threads: Option<NonZeroUsize>) -> usize {
    threads.map_or_else(count, NonZeroUsize::get).min(memory::most_threads())
}

pub(crate) fn pool(threads: usize) -> Result<ThreadPool> {
    ThreadPoolBuilder::new().num_threads(threads).build().map_err(|cause| {
        Error::new(format!("cannot start {threads} threads: {cause}"), "ask for fewer")
    })
}
