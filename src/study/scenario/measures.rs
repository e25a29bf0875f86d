//! The settings that choose what a run measures.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::settings::{List, Settings, Typed};
use crate::topology::Topology;
use crate::units::Cycle;

/// The most routers, and the most nodes, of a network whose frames are recorded.
pub(crate) const MOST_FRAME_ROUTERS: u32 = 256;
/// The most frames times routers or nodes.
const MOST_ROUTER_FRAMES: Cycle = 64_000;

crate::keys! {
    /// What to measure besides latency and throughput: a list of `links` (utilisation and stalls),
    /// `buffers` (occupancy), `latency` (its five parts), `sources` (throughput and fairness),
    /// `series` (over time), `all` (those five), `flows` (by source and destination) and `frames`
    /// (where every flit of a small network is, cycle by cycle).
    pub(crate) MEASURE: List<Measure> = "run.measure";
    /// The cycles in each step of the time series. Unless given it is the power of two that makes
    /// 100 to 200 steps.
    pub(crate) SERIES_CYCLES: Cycle = "run.series_cycles", range 1..=1e15;
    /// The cycle of the first frame. Unless given it is 0 or, if the network locks up later than the
    /// frames would last, late enough to show that.
    pub(crate) FIRST_FRAME: Cycle = "run.first_frame", range 0..=1e15;
    /// How many frames to record: at most 64,000 divided by the number of routers or of nodes.
    pub(crate) FRAMES: Cycle = "run.frames", default "200", range 1..=10_000;
    /// The id of a packet whose journey to record, stage by stage. `run --watch` sets it.
    pub(crate) WATCH: u64 = "run.watch";
}

/// Something that a run measures on request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Measure {
    /// Flits, utilisation and stalls by link.
    #[serde(alias = "stalls")]
    Links,
    /// Occupancy by buffer.
    Buffers,
    /// The five parts of the latency.
    Latency,
    /// Throughput by source, and its fairness.
    Sources,
    /// Figures over time.
    Series,
    /// Those five.
    All,
    /// Figures by source and destination.
    Flows,
    /// Where every flit is, cycle by cycle.
    Frames,
}

impl Typed for Measure {}

/// What a run measures besides its latency and throughput. By default, nothing.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Measures {
    /// Flits, utilisation and stalls by link.
    pub links: bool,
    /// Occupancy by buffer.
    pub buffers: bool,
    /// The five parts of the latency.
    pub latency: bool,
    /// Throughput by source, and its fairness.
    pub sources: bool,
    /// Figures by source and destination.
    pub flows: bool,
    /// Figures over time.
    pub series: bool,
    /// The cycles in each step of the series, if the user chose.
    pub series_cycles: Option<Cycle>,
    /// The cycles whose frames are recorded.
    pub frames: Option<Range<Cycle>>,
    /// Whether those move on to a deadlock that comes after them.
    pub frames_seek_deadlock: bool,
    /// The id of the packet whose journey is recorded.
    pub watch: Option<u64>,
}

impl Measures {
    /// Reads `run.measure`, and the settings of what it names.
    pub(crate) fn from_settings(settings: &mut Settings, topology: &Topology) -> Result<Self> {
        let named = settings.optional(&MEASURE)?.map_or(Vec::new(), |list| list.0);
        let usual = |measure| named.contains(&measure) || named.contains(&Measure::All);
        let series = usual(Measure::Series);
        let frames = named.contains(&Measure::Frames).then(|| read_frames(settings, topology));
        Ok(Self {
            links: usual(Measure::Links),
            buffers: usual(Measure::Buffers),
            latency: usual(Measure::Latency),
            sources: usual(Measure::Sources),
            flows: named.contains(&Measure::Flows),
            series,
            frames: frames.transpose()?,
            frames_seek_deadlock: settings.origin(&FIRST_FRAME).is_none(),
            watch: settings.optional(&WATCH)?,
            series_cycles: if series { settings.optional(&SERIES_CYCLES)? } else { None },
        })
    }
}

fn read_frames(settings: &mut Settings, topology: &Topology) -> Result<Range<Cycle>> {
    let size = topology.routers().max(topology.nodes());
    if size > MOST_FRAME_ROUTERS {
        return Err(MEASURE.error(
            format!("frames are for networks of up to {MOST_FRAME_ROUTERS} routers and nodes"),
            "leave out `frames`, and follow a packet with --watch or export --timeline",
        ));
    }
    let (first, frames) = (settings.optional(&FIRST_FRAME)?.unwrap_or(0), settings.get(&FRAMES)?);
    let most = MOST_ROUTER_FRAMES / Cycle::from(size);
    if frames > most {
        let cause = format!("a network of this size is limited to {most} frames");
        return Err(FRAMES.error(cause, format!("record fewer, from a later {FIRST_FRAME}")));
    }
    Ok(first..first + frames)
}
