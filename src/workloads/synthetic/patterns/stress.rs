//! Patterns that stress one kind of network.

use super::{PATTERN, Pattern};
use crate::Result;
use crate::settings::{List, Settings};
use crate::topology::indirect::Dragonfly;
use crate::topology::{MOST_ROUTERS, Topology};
use crate::units::NodeId;

crate::keys! {
    /// The nodes that the `background` pattern sends nothing to.
    EXCLUDED_NODES: List<NodeId> = "workload.excluded_nodes";
    /// Nodes in each group of the `next-group` pattern. On a dragonfly, its group's unless given.
    GROUP_NODES: u32 = "workload.group_nodes", range 1..=MOST_ROUTERS;
}

pub(super) fn background(settings: &mut Settings, topology: &Topology, _: u64) -> Result<Pattern> {
    let List(mut excluded) = settings.get(&EXCLUDED_NODES)?;
    excluded.sort_unstable();
    let others: Vec<_> =
        topology.live_nodes().filter(|it| excluded.binary_search(it).is_err()).collect();
    if others.is_empty() || excluded.last().is_some_and(|&node| node >= topology.nodes()) {
        let remedy = format!("list some, but not all, of the nodes 0 to {}", topology.nodes() - 1);
        return Err(EXCLUDED_NODES.error("the list does not fit the network", remedy));
    }
    Ok(Pattern::converging(topology, 1.0, others))
}

pub(super) fn diagonal(_: &mut Settings, topology: &Topology, _: u64) -> Result<Pattern> {
    Ok(Pattern::favouring(topology, 1.0, |node| [node, node, (node + 1) % topology.nodes()]))
}

pub(super) fn asymmetric(_: &mut Settings, topology: &Topology, _: u64) -> Result<Pattern> {
    let half = topology.nodes() / 2;
    need(half > 0, "two nodes or more", topology)?;
    Ok(Pattern::favouring(topology, 1.0, |node| [node % half, node % half + half]))
}

pub(super) fn taper(_: &mut Settings, topology: &Topology, _: u64) -> Result<Pattern> {
    need(topology.nodes() == 64, "64 nodes", topology)?;
    let block = |node| (0..9).map(move |cell| (node + 64 - 9 + cell / 3 * 8 + cell % 3) % 64);
    Ok(Pattern::favouring(topology, 0.5, block))
}

pub(super) fn next_group(settings: &mut Settings, topology: &Topology, _: u64) -> Result<Pattern> {
    let size = match topology.shape_as().map(Dragonfly::nodes_per_group) {
        Some(own) => settings.get_or(&GROUP_NODES, own)?,
        None => settings.get(&GROUP_NODES)?,
    };
    let following = |group| (0..size).map(move |it| ((group + 1) * size + it) % topology.nodes());
    Ok(Pattern::by_group(topology, size, following))
}

pub(super) fn row_to_column(_: &mut Settings, topology: &Topology, _: u64) -> Result<Pattern> {
    let side = topology.nodes().isqrt();
    need(side * side == topology.nodes(), "a square number of nodes", topology)?;
    Ok(Pattern::by_group(topology, side, |row| (0..side).map(move |step| step * side + row)))
}

fn need(is_met: bool, what: &str, topology: &Topology) -> Result<()> {
    let cause = format!("this pattern needs {what}, and there are {}", topology.nodes());
    let remedy = "change the size of the network, or use another pattern";
    if is_met { Ok(()) } else { Err(PATTERN.error(cause, remedy)) }
}
