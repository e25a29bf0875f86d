//! The dependence graphs, and the numberings that prove them harmless.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::channels::{Channels, Vertex};
use super::explore::{Stop, Survey};
use super::graph::Graph;
use super::limits::TooLarge;
use crate::router::{RouterSettings, Switching};
use crate::units::{Channel, LinkId, VcMask};

/// Why a network cannot deadlock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Argument {
    /// Dally and Seitz's: every dependence leads to a channel of higher rank.
    Acyclic,
    /// Duato's: every packet has an escape choice, and the escape channels' extended dependence
    /// graph is acyclic.
    Escape,
    /// A blocked packet sits in one buffer, and always has some choice of higher rank.
    DrainOrder,
}

impl Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Acyclic => "the channel dependence graph is acyclic",
            Self::Escape => {
                "every packet has an escape channel, and their extended dependence graph is \
                 acyclic (Duato)"
            }
            Self::DrainOrder => {
                "a blocked packet sits in one buffer, and always has a choice that drains first"
            }
        })
    }
}

/// A numbering of channels that proves a network free of deadlock.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Certificate {
    /// How the numbering is to be read.
    pub argument: Argument,
    ranks: Vec<(LinkId, VcMask, u32)>,
}

impl Certificate {
    pub(super) fn new(
        channels: &Channels,
        argument: Argument,
        rank_of: impl Fn(Vertex) -> Option<u32>,
    ) -> Self {
        let ranks = (0..channels.count())
            .filter(|&vertex| channels.joins_routers(vertex))
            .filter_map(|vertex| {
                Some((channels.link(vertex), channels.vcs(vertex), rank_of(vertex)?))
            })
            .collect();
        Self { argument, ranks }
    }

    /// The channels between routers, each with its rank: for Duato's argument, the escape channels.
    pub fn ranks(&self) -> impl Iterator<Item = (Channel, u32)> {
        self.ranks
            .iter()
            .flat_map(|&(link, vcs, rank)| vcs.iter().map(move |vc| (Channel { link, vc }, rank)))
    }
}

/// The channel dependence graph.
pub(super) fn dependences(channels: &Channels) -> Result<Graph, TooLarge> {
    let mut edges = reply_edges(channels);
    channels.for_each_turn(|held, wanted, _| {
        edges.extend(wanted.iter().map(|&wanted| (held, wanted)));
        channels.limits.allow_records(edges.len() / 2)
    })?;
    Ok(Graph::new(channels.count(), edges))
}

fn reply_edges(channels: &Channels) -> Vec<(Vertex, Vertex)> {
    let waits = channels.reply_waits();
    waits.flat_map(|(queue, leaving)| leaving.into_iter().map(move |to| (queue, to))).collect()
}

/// The size of the channel dependence graph between routers. A node's own links do not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GraphSize {
    /// Pairs of a link and a VC, whether or not a route uses them.
    pub channels: u64,
    /// Pairs of channels such that a packet in the first can ask for the second.
    pub dependencies: u64,
}

/// The size of the dependence graph over single VCs.
pub(super) fn size(channels: &Channels, graph: &Graph) -> GraphSize {
    let vcs = |vertex| match channels.joins_routers(vertex) {
        true => u64::from(channels.vcs(vertex).len()),
        false => 0,
    };
    GraphSize {
        channels: (0..channels.count()).map(vcs).sum(),
        dependencies: graph.edges().iter().map(|&(from, to)| vcs(from) * vcs(to)).sum(),
    }
}

/// Dally and Seitz's argument.
pub(super) fn acyclic(channels: &Channels, graph: &Graph) -> Option<Certificate> {
    let ranks = graph.ranks(channels.count())?;
    Some(Certificate::new(channels, Argument::Acyclic, |vertex| Some(ranks[vertex as usize])))
}

/// Why Duato's argument cannot apply, whatever the extended graph is like.
pub(super) fn escape_obstacle(router: &RouterSettings, survey: &Survey) -> Option<&'static str> {
    let is_always_atomic = router.switching != Switching::Wormhole || router.wait_for_tail_credit;
    if survey.records.lacks_escape {
        Some("some packets have no escape choice")
    } else if survey.records.has_shared_detours && !is_always_atomic {
        Some(
            "an adaptive VC can take a packet that does not fit in behind another, which cuts it \
             off from its escape (router.wait_for_tail_credit=true prevents that)",
        )
    } else {
        None
    }
}

/// Duato's argument. The extended graph is never built, as it is quadratic: its edges are the paths
/// from a channel through stops to an escape channel.
///
/// A channel leads to the stops of all the packets that can be in it, whether or not they took it
/// as an escape, which gives the cross dependences. Under wormhole switching a packet still holds
/// it after adaptive hops, which lead from stop to stop and give the indirect ones.
pub(super) fn escape(channels: &Channels) -> Result<Option<Certificate>, TooLarge> {
    let (router, Survey { records, sets, .. }) = (&channels.spec.router, channels.survey);
    if escape_obstacle(router, channels.survey).is_some() {
        return Ok(None);
    }
    let mut stops = FxHashMap::<(Stop, u8), Vertex>::default();
    let mut vertex_of = |stop, class| {
        let new = channels.count() + stops.len() as Vertex;
        *stops.entry((stop, class)).or_insert(new)
    };
    let mut edges = reply_edges(channels);
    for class in channels.classes() {
        for &(link, held, stop) in &records.arrivals {
            let (held, stop) = (sets.get(held)[0].vcs, vertex_of(stop, class));
            edges.extend(channels.on_link(link, held, class).map(|held| (held, stop)));
        }
        for &(from, to) in &records.detours {
            let detour = (vertex_of(from, class), vertex_of(to, class));
            // Under any switching, one phase of a routing follows the other.
            if router.switching == Switching::Wormhole || from.router == to.router {
                edges.push(detour);
            }
        }
        channels.limits.allow_records(edges.len() / 4)?;
    }
    for (&(stop, class), &vertex) in &stops {
        for way in sets.get(stop.escapes) {
            let escapes = channels.wanted(stop.router, &[*way], class).into_iter().flatten();
            edges.extend(escapes.map(|escape| (vertex, escape)));
        }
    }
    let mut is_escape = vec![false; channels.count() as usize];
    for (&(link, set), class) in records
        .escapes
        .iter()
        .flat_map(|escape| channels.classes().map(move |class| (escape, class)))
    {
        let vertices = channels.on_link(link, sets.get(set)[0].vcs, class);
        vertices.for_each(|vertex| is_escape[vertex as usize] = true);
    }
    let graph = Graph::new(channels.count() + stops.len() as u32, edges);
    Ok(graph.ranks(channels.count()).map(|ranks| {
        let rank_of = |vertex: Vertex| is_escape[vertex as usize].then(|| ranks[vertex as usize]);
        Certificate::new(channels, Argument::Escape, rank_of)
    }))
}
