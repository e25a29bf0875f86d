//! The dragonfly: groups of routers, each a complete graph, with global links between every two.

use std::hint::select_unpredictable;

use super::{attach_nodes, index_among_others, port};
use crate::Result;
use crate::settings::Settings;
use crate::topology::{
    Builder, ClosedForm, Family, LinkTiming, MOST_PORTS, MOST_ROUTERS, NODES_PER_ROUTER, Port,
    Shape, Topology,
};
use crate::units::{PortId, RouterId};

crate::keys! {
    /// Routers in each group of a dragonfly (a). Twice `topology.nodes_per_router` unless given.
    ROUTERS_PER_GROUP: u32 = "topology.routers_per_group", range 1..=MOST_PORTS;
    /// Global links on each router of a dragonfly (h). `topology.nodes_per_router` unless given.
    GLOBAL_LINKS: u32 = "topology.global_links", range 1..=MOST_PORTS;
    /// Groups in a dragonfly: a·h + 1 unless given. Fewer groups are joined by parallel links.
    GROUPS: u32 = "topology.groups", range 2..=MOST_ROUTERS;
    /// Cycles that a flit or a credit takes to cross a dragonfly's global link. `link.cycles` unless
    /// given.
    GLOBAL_CYCLES: u32 = "topology.global_cycles", range 0..=1_000_000;
}

pub(super) const FAMILY: Family = Family {
    names: &["dragonfly"],
    summary: "Fully joined groups of routers, with a global link between every two groups.",
    keys: KEYS,
    build: Dragonfly::build,
};

/// The parts of a minimal route.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stretch {
    /// A local link towards the global one.
    Leaving,
    Global,
    /// A local link in the last group.
    Arriving,
    Exit,
}

/// The shape of a dragonfly. Routers are numbered group by group. Each router's ports are its
/// local links, its global links and then its nodes'.
#[derive(Debug, Clone)]
pub struct Dragonfly {
    nodes_per_router: u32,
    routers_per_group: u32,
    global_links: u32,
    groups: u32,
    /// Parallel links between two groups.
    trunk_links: u32,
    /// By router, its group and its rank in the group.
    places: Vec<(u32, u32)>,
    /// A group's global ports, with a rank for the router. They lead to each other group in turn,
    /// and then round again for each further link of the trunks.
    gateways: Vec<Port>,
}

impl Dragonfly {
    fn build(settings: &mut Settings) -> Result<Topology> {
        let nodes_per_router = settings.get_or(&NODES_PER_ROUTER, 2)?;
        let routers_per_group = settings.get_or(&ROUTERS_PER_GROUP, 2 * nodes_per_router)?;
        let global_links = settings.get_or(&GLOBAL_LINKS, nodes_per_router)?;
        let group_links = routers_per_group * global_links;
        let groups = settings.get_or(&GROUPS, group_links + 1)?;
        if groups - 1 > group_links {
            return Err(GROUPS.error(
                format!("a group's {group_links} global links cannot reach {} others", groups - 1),
                format!("give at most {}, or raise {GLOBAL_LINKS}", group_links + 1),
            ));
        }
        let timing = LinkTiming { cycles: settings.optional(&GLOBAL_CYCLES)?, flit_cycles: None };
        let routers = u64::from(groups) * u64::from(routers_per_group);
        let first_global = routers_per_group - 1;
        let node_ports =
            first_global + global_links..first_global + global_links + nodes_per_router;
        let nodes = routers * u64::from(nodes_per_router);
        let mut builder =
            Builder::for_settings(settings, (routers, nodes, 0.0), |_| node_ports.end.into())
                .map_err(|error| error.about(GROUPS))?;
        let dragonfly = Self {
            nodes_per_router,
            routers_per_group,
            global_links,
            groups,
            trunk_links: group_links / (groups - 1),
            places: (0..routers as RouterId)
                .map(|router| (router / routers_per_group, router % routers_per_group))
                .collect(),
            gateways: (0..group_links)
                .map(|slot| port(slot / global_links, first_global + slot % global_links))
                .collect(),
        };
        (0..groups).for_each(|group| dragonfly.wire_group(&mut builder, group, timing));
        attach_nodes(&mut builder, routers as u32, node_ports)?;
        Ok(builder.finish(dragonfly))
    }

    /// Joins a group's routers to each other, and to the later groups.
    fn wire_group(&self, builder: &mut Builder, group: u32, global_timing: LinkTiming) {
        let first = group * self.routers_per_group;
        for one in 0..self.routers_per_group {
            for other in one + 1..self.routers_per_group {
                builder.two_way(
                    port(first + one, index_among_others(one, other)),
                    port(first + other, index_among_others(other, one)),
                );
            }
        }
        for other in group + 1..self.groups {
            for trunk_link in 0..self.trunk_links {
                let end = |from: u32, to| {
                    let Port { router: rank, port } =
                        self.gateway(index_among_others(from, to), trunk_link);
                    Port { router: from * self.routers_per_group + rank, port }
                };
                for link in builder.two_way(end(group, other), end(other, group)) {
                    builder.set_timing(link, global_timing);
                }
            }
        }
    }

    /// Nodes in each group. Group g has the nodes from g times this number on.
    pub fn nodes_per_group(&self) -> u32 {
        self.nodes_per_router * self.routers_per_group
    }

    /// A router's group.
    #[inline]
    pub fn group_of(&self, router: RouterId) -> u32 {
        self.places[router as usize].0
    }

    /// Parallel links between two groups.
    #[inline]
    pub(crate) fn trunk_links(&self) -> u32 {
        self.trunk_links
    }

    #[inline]
    fn gateway(&self, slot: u32, trunk_link: u32) -> Port {
        self.gateways[(trunk_link * (self.groups - 1) + slot) as usize]
    }

    /// The next port of the minimal route from a router to an `exit`, and its [`Stretch`]. Nothing
    /// branches on where the head is, since that would be mispredicted.
    #[inline(always)]
    pub(crate) fn step(&self, router: RouterId, exit: Port, trunk_link: u32) -> (PortId, Stretch) {
        let (group, rank) = self.places[router as usize];
        let (to_group, to_rank) = self.places[exit.router as usize];
        let is_home = group == to_group;
        let slot = select_unpredictable(is_home, 0, index_among_others(group, to_group));
        let gateway = match self.trunk_links {
            1 => self.gateways[slot as usize],
            _ => self.gateway_in_trunk(rank, slot, trunk_link),
        };
        let goal_rank = select_unpredictable(is_home, to_rank, gateway.router);
        let way_out = select_unpredictable(is_home, exit.port, gateway.port);
        let local_port = index_among_others(rank, goal_rank) as PortId;
        let is_out = rank == goal_rank;
        let stretch = select_unpredictable(
            is_out,
            select_unpredictable(is_home, Stretch::Exit, Stretch::Global),
            select_unpredictable(is_home, Stretch::Arriving, Stretch::Leaving),
        );
        (select_unpredictable(is_out, way_out, local_port), stretch)
    }

    /// A router that has links of its own in a trunk takes one of them in place of `trunk_link`.
    /// The trunk's first link is in `slot`.
    #[inline(never)]
    fn gateway_in_trunk(&self, rank: u32, slot: u32, trunk_link: u32) -> Port {
        let links_before = |rank: u32| {
            let slots = (rank * self.global_links).saturating_sub(slot);
            slots.div_ceil(self.groups - 1).min(self.trunk_links)
        };
        let own = links_before(rank)..links_before(rank + 1);
        match own.is_empty() || own.contains(&trunk_link) {
            true => self.gateway(slot, trunk_link),
            false => self.gateway(slot, own.start + trunk_link % own.len() as u32),
        }
    }
}

impl Shape for Dragonfly {
    fn describe(&self) -> String {
        let Self { nodes_per_router: p, routers_per_group: a, global_links: h, groups, .. } = self;
        format!("dragonfly of {groups} groups (p={p}, a={a}, h={h})")
    }

    fn default_routing(&self) -> &'static str {
        "minimal"
    }

    /// Two global hops can be shorter than local, global, local, so the mean has a plain formula
    /// only where a router has one global link.
    fn closed_form(&self) -> ClosedForm {
        let [a, h, g] = [self.routers_per_group, self.global_links, self.groups].map(f64::from);
        let most_within_two_hops = a + h + 2.0 * (a - 1.0) * h + h * (h - 1.0);
        let local_hop = 1.0 - 1.0 / a;
        ClosedForm {
            diameter: (most_within_two_hops < a * g).then_some(3),
            mean_distance: (self.global_links == 1 && self.trunk_links == 1)
                .then_some((local_hop + (g - 1.0) * (1.0 + 2.0 * local_hop)) / g),
            bisection_links: None,
        }
    }

    fn router_label(&self, router: RouterId) -> String {
        let (group, rank) = self.places[router as usize];
        format!("G{group}:{rank}")
    }
}
