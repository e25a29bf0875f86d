//! Trees, multistage and high-radix networks.

mod benes;
mod butterfly;
mod crossbar;
mod digits;
mod dragonfly;
mod express_mesh;
mod fat_hypercube;
mod fat_tree;
mod hyperx;
mod linear_array;
mod multistage;
mod omega;
mod tree;

pub use crossbar::Crossbar;
pub(crate) use digits::{Digits, Field};
pub use dragonfly::Dragonfly;
pub(crate) use dragonfly::Stretch;
pub use express_mesh::ExpressMesh;
pub use fat_hypercube::FatHypercube;
pub use fat_tree::FatTree;
pub use hyperx::HyperX;
pub use multistage::Multistage;

use std::ops::Range;

use super::cube::{SIZE, Size};
use super::{Builder, Family, MOST_PORTS, Port};
use crate::Result;
use crate::settings::Settings;
use crate::units::{PortId, RouterId};

crate::keys! {
    /// Children of each router of a tree or fat tree; inputs, and outputs, of each router of a
    /// butterfly, omega or Beneš network. It is 4 for a fat tree and 2 for the others unless given.
    pub(crate) RADIX: u32 = "topology.radix", range 2..=MOST_PORTS;
    /// Levels of routers in a tree or fat tree, which has radix to that power nodes. Unless given,
    /// the fewest that make 64 nodes.
    pub(crate) LEVELS: u32 = "topology.levels", range 1..=24;
    /// Stages of routers in a butterfly or omega network, which has radix to that power nodes. A
    /// Beneš network has 2n − 1 stages for radix to the power n. Unless given, the fewest that make
    /// 64 nodes.
    pub(crate) STAGES: u32 = "topology.stages", range 1..=47;
}

/// The entries of this folder.
pub(crate) const FAMILIES: &[Family] = &[
    linear_array::FAMILY,
    express_mesh::FAMILY,
    crossbar::FAMILY,
    tree::FAMILY,
    fat_tree::FAMILY,
    butterfly::FAMILY,
    omega::FAMILY,
    benes::FAMILY,
    dragonfly::FAMILY,
    hyperx::FAMILY,
    fat_hypercube::FAMILY,
];

/// The fewest levels or stages that give 64 nodes, as the default mesh has.
fn default_depth(radix: u32) -> u32 {
    63_u32.ilog(radix) + 1
}

/// `topology.size` for a family of one dimension.
fn single_size(settings: &mut Settings, family: &str, remedy: &str) -> Result<u32> {
    match settings.get_or(&SIZE, Size(vec![8]))?.0[..] {
        [size] => Ok(size),
        _ => Err(SIZE.error(format!("the size of {family} is one number"), remedy)),
    }
}

/// A port whose number the builder has found to be within the limit.
fn port(router: RouterId, port: u32) -> Port {
    Port { router, port: port as PortId }
}

/// Puts a node on each of some ports of the first `routers` routers.
fn attach_nodes(builder: &mut Builder, routers: u32, ports: Range<u32>) -> Result<()> {
    for router in 0..routers {
        for number in ports.clone() {
            builder.attach(port(router, number), port(router, number))?;
        }
    }
    Ok(())
}

/// Which of `count` equal parts has the router at an `index` in a level or a stage of so many `routers`.
fn part_of_layer(index: u32, routers: u32, count: u32) -> u32 {
    (u64::from(index) * u64::from(count) / u64::from(routers)) as u32
}

/// In a set of which each member is joined to all the others, `own`'s number for `other`.
#[inline]
fn index_among_others(own: u32, other: u32) -> u32 {
    other - u32::from(other > own)
}
