//! Refuses work that cannot fit in memory, before any is allocated for it.

mod watch;

use indicatif::HumanBytes;

use crate::{Error, Result};
pub(crate) use watch::Watch;

/// Less than this is not worth asking the system about.
const TRIFLE_BYTES: u64 = 16 << 20;
/// Twice the address space that the C library sets aside for each thread's heap.
const THREAD_BYTES: u64 = 256 << 20;

/// A limit on this process, and how much of it is taken.
#[derive(Debug, Clone, Copy)]
struct Room {
    limit_bytes: u64,
    used_bytes: u64,
}

impl Room {
    /// Under `ulimit -v`, or under `physical_bytes` if that is closer.
    fn now(physical_bytes: u64) -> Self {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let room = |limit_bytes, field| {
            let figure = status.split_once(field).and_then(|it| it.1.split_whitespace().next());
            let kibibytes: u64 = figure.and_then(|it| it.parse().ok()).unwrap_or(0);
            Self { limit_bytes, used_bytes: kibibytes << 10 }
        };
        let (physical, mapped) = (room(physical_bytes, "VmRSS:"), room(address_bytes(), "VmSize:"));
        std::cmp::min_by_key(physical, mapped, |room| room.free_bytes())
    }

    fn free_bytes(self) -> u64 {
        self.limit_bytes.saturating_sub(self.used_bytes)
    }
}

/// The machine's memory, or its control group's if that is less.
fn physical_bytes() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    let group = system.cgroup_limits().map(|limits| limits.total_memory);
    machine.into_iter().chain(group).min().unwrap_or(u64::MAX)
}

/// The limit of `ulimit -v`.
fn address_bytes() -> u64 {
    #[cfg(unix)]
    return rlimit::Resource::AS.get_soft().unwrap_or(u64::MAX);
    #[cfg(not(unix))]
    u64::MAX
}

/// The memory that this process may still take.
pub(crate) fn free_bytes() -> u64 {
    Room::now(physical_bytes()).free_bytes()
}

/// The most threads that leave half of the address space for their work.
pub(crate) fn most_threads() -> usize {
    usize::try_from(address_bytes() / THREAD_BYTES).unwrap_or(usize::MAX).max(1)
}

/// Fails unless about so many more `bytes` fit. `what` needs them.
pub(crate) fn ensure(bytes: u64, what: &str, remedy: &str) -> Result<()> {
    match (bytes > TRIFLE_BYTES).then(|| Room::now(physical_bytes())) {
        Some(room) if bytes.saturating_add(TRIFLE_BYTES) > room.free_bytes() => {
            let [needed, limit, used] = [bytes, room.limit_bytes, room.used_bytes].map(HumanBytes);
            let supply = format!("there is {limit}, with {used} in use");
            Err(Error::new(format!("{what} needs about {needed} of memory, and {supply}"), remedy))
        }
        _ => Ok(()),
    }
}

/// What a run takes for each part of its network.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Appetite {
    pub link_bytes: f64,
    pub node_bytes: f64,
    /// For the packets of one node, for each router that they cross.
    pub crossing_bytes: f64,
    /// The most that packets take for one link.
    pub full_link_bytes: f64,
}

impl Appetite {
    /// `distance` is the mean number of hops between routers.
    pub fn bytes(self, links: u64, nodes: u64, distance: f64) -> u64 {
        let (links, nodes) = (links as f64, nodes as f64);
        let offered = nodes * (distance + 1.0) * self.crossing_bytes;
        let packets = offered.min(links * self.full_link_bytes);
        (links * self.link_bytes + nodes * self.node_bytes + packets) as u64
    }
}

/// Refuses a run that needs so many more `bytes`, unless they fit.
pub(crate) fn ensure_for_run(bytes: u64) -> Result<()> {
    let remedy = "use a smaller network, fewer VCs or a lower load, or a machine with more memory";
    ensure(bytes, "this run", remedy)
}
