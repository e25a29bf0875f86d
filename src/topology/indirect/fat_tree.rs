//! Fat trees: k-ary n-trees, which taper where a router has fewer parents than children.

use super::{LEVELS, RADIX, attach_nodes, default_depth, part_of_layer, port};
use crate::Result;
use crate::settings::{List, Origin, Settings};
use crate::topology::{Builder, ClosedForm, Family, MOST_PORTS, NODES_PER_ROUTER, Shape, Topology};
use crate::units::{PortId, RouterId};
use crate::wording::counted;

crate::keys! {
    /// Parents of each router of a fat tree: one number, or one for each level from the leaves up,
    /// the last of which holds for the rest. Fewer than the radix, which is the default, taper it.
    UP_LINKS: List<u32> = "topology.up_links", range 1..=MOST_PORTS;
}

pub(super) const FAMILY: Family = Family {
    names: &["fat-tree", "fattree"],
    summary: "A k-ary n-tree, tapered if `topology.up_links` is below the radix.",
    keys: KEYS,
    build: |settings| {
        let radix = settings.get_or(&RADIX, 4)?;
        let levels = settings.get_or(&LEVELS, default_depth(radix))?;
        let up_links = up_links(settings, radix, levels as usize - 1)?;
        FatTree::build(settings, radix, up_links)
    },
};

/// The parents of a router on each of the levels below the roots.
fn up_links(settings: &mut Settings, radix: u32, lower_levels: usize) -> Result<Vec<u32>> {
    // A file's list may describe a taller tree than an argument asks for.
    let is_resized = matches!(
        (settings.origin(&UP_LINKS), settings.origin(&LEVELS)),
        (Some(Origin::Line(..)), Some(Origin::Argument(_)))
    );
    if lower_levels == 0 && !is_resized {
        return Ok(Vec::new());
    }
    let List(mut up_links) = settings.get_or(&UP_LINKS, List(vec![radix]))?;
    let Some(&last) = up_links.last().filter(|_| is_resized || up_links.len() <= lower_levels)
    else {
        return Err(UP_LINKS.error(
            format!(
                "{} cannot fit {} below the roots",
                counted(up_links.len(), "number"),
                counted(lower_levels, "level")
            ),
            "give one number, or one for each level but the top",
        ));
    };
    up_links.resize(lower_levels, last);
    Ok(up_links)
}

/// One level of routers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Level {
    pub first_router: RouterId,
    /// The routers that are ancestors of the same leaves. Their numbers are consecutive.
    pub replicas: u32,
    /// Ports to children or nodes. They come first.
    pub down_ports: PortId,
    /// Ports to parents.
    pub up_ports: PortId,
}

/// The shape of a tree or fat tree. Routers are numbered level by level from the leaves, which are
/// level 0.
#[derive(Debug, Clone)]
pub struct FatTree {
    radix: u32,
    levels: Vec<Level>,
}

impl FatTree {
    /// Builds a tree with one level more than `up_links` has numbers.
    pub(super) fn build(
        settings: &mut Settings,
        radix: u32,
        mut up_links: Vec<u32>,
    ) -> Result<Topology> {
        let nodes_per_leaf = settings.get_or(&NODES_PER_ROUTER, radix)?;
        let top = up_links.len();
        up_links.push(0);
        let subtrees = |level: usize| u64::from(radix).saturating_pow((top - level) as u32);
        let (mut levels, mut routers, mut replicas) = (Vec::new(), 0_u64, 1_u64);
        for (level, &up_ports) in up_links.iter().enumerate() {
            // A count that does not fit is past the limits, and is refused below.
            levels.push(Level {
                first_router: routers as RouterId,
                replicas: replicas as u32,
                down_ports: if level == 0 { nodes_per_leaf } else { radix } as PortId,
                up_ports: up_ports as PortId,
            });
            routers = routers.saturating_add(subtrees(level).saturating_mul(replicas));
            replicas = replicas.saturating_mul(up_ports.into());
        }
        let ports_of = |router| {
            let level = levels[levels.partition_point(|level| level.first_router <= router) - 1];
            u64::from(level.down_ports) + u64::from(level.up_ports)
        };
        let nodes = subtrees(0).saturating_mul(nodes_per_leaf.into());
        let mut builder = Builder::for_settings(settings, (routers, nodes, 0.0), ports_of)
            .map_err(|error| error.about(LEVELS))?;
        let tree = Self { radix, levels };
        (0..top).for_each(|level| tree.join_level(&mut builder, level));
        attach_nodes(&mut builder, subtrees(0) as u32, 0..nodes_per_leaf)?;
        Ok(builder.finish(tree))
    }

    /// Joins a level's routers to their parents.
    fn join_level(&self, builder: &mut Builder, level: usize) {
        let (own, above) = (self.levels[level], self.levels[level + 1]);
        for (index, router) in (0..).zip(own.first_router..above.first_router) {
            let (subtree, replica) = (index / own.replicas, index % own.replicas);
            let first_ancestor = above.first_router + subtree / self.radix * above.replicas;
            for up in 0..u32::from(own.up_ports) {
                builder.two_way(
                    port(router, u32::from(own.down_ports) + up),
                    port(first_ancestor + up * own.replicas + replica, subtree % self.radix),
                );
            }
        }
    }

    /// The levels, from the leaves up.
    #[inline]
    pub(crate) fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// A router's level.
    #[inline]
    pub(crate) fn level_of(&self, router: RouterId) -> usize {
        self.levels.partition_point(|level| level.first_router <= router) - 1
    }
}

impl Shape for FatTree {
    fn describe(&self) -> String {
        let (radix, levels) = (self.radix, self.levels.len());
        let up_links = || self.levels[..levels - 1].iter().map(|level| u32::from(level.up_ports));
        if up_links().all(|parents| parents == radix) {
            format!("{radix}-ary {levels}-tree")
        } else if up_links().all(|parents| parents == 1) {
            format!("{radix}-ary tree of {}", counted(levels, "level"))
        } else {
            let up_links: Vec<_> = up_links().map(|parents| parents.to_string()).collect();
            format!("{radix}-ary {levels}-tree with {} up-links", up_links.join(", "))
        }
    }

    fn default_routing(&self) -> &'static str {
        "nearest-common-ancestor"
    }

    /// A part has the same stretch of every level, which is a subtree and some of its ancestors.
    fn parts(&self, count: u32) -> Option<Vec<u32>> {
        let top = self.levels.len() - 1;
        let parts = |(number, level): (usize, &Level)| {
            let routers = self.radix.pow((top - number) as u32) * level.replicas;
            (0..routers).map(move |index| part_of_layer(index, routers, count))
        };
        Some(self.levels.iter().enumerate().flat_map(parts).collect())
    }

    fn closed_form(&self) -> ClosedForm {
        let top = self.levels.len() - 1;
        let share_leaving = |level| 1.0 - f64::from(self.radix).powi(level as i32 - top as i32);
        // Cutting half of the roots' links is best only if no lower level is narrower.
        let narrowest_at_top =
            self.levels[1..].iter().all(|level| u32::from(level.up_ports) <= self.radix);
        ClosedForm {
            diameter: Some(2 * top as u32),
            mean_distance: Some(
                (0..top).fold(0.0, |hops, level| hops + 2.0 * share_leaving(level)),
            ),
            bisection_links: (top > 0 && self.radix.is_multiple_of(2) && narrowest_at_top)
                .then(|| u64::from(self.levels[top].replicas) * u64::from(self.radix / 2)),
        }
    }

    fn router_label(&self, router: RouterId) -> String {
        let level = self.level_of(router);
        format!("L{level}:{}", router - self.levels[level].first_router)
    }
}
