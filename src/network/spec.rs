//! A network's validated description, from which engines and proofs are made.

use std::sync::Arc;

use crate::link::wires::WireRules;
use crate::link::{FLOW_CONTROL, FlowControl, LinkSettings, MOST_DELAY_CYCLES, Pipeline};
use crate::router::settings::{BUFFER_FLITS, BUFFERING, VCS};
use crate::router::{Buffering, MOST_FLITS, RouterSettings, Switching};
use crate::routing::{self, Context, Routing, Selector};
use crate::settings::Settings;
use crate::topology::{Target, Topology};
use crate::units::VcMask;
use crate::{Error, Result};

/// The most VCs in a network.
const MOST_NETWORK_VCS: u64 = 1 << 29;
/// A link's far end, free VCs, demand, switch pointers and place on a border.
const LINK_BYTES: u64 = 36;
/// A VC's counts, queue and allocation pointers.
const LANE_BYTES: u64 = 20;

crate::keys! {
    /// Packets of each class that a node can hold. When it is full the network backs up. A request
    /// stays in it until its reply has been sent. There is no limit unless one is given.
    pub(crate) QUEUE_PACKETS: u32 = "endpoint.queue_packets", range 1..=1_000_000;
    /// Where message classes share a link, whether a packet that follows one of another class from its
    /// node and sender must enter by its own class's first VC, as in BookSim. Otherwise VCs are taken in turn.
    pub(crate) RESTART_VCS: bool = "endpoint.restart_vcs", default "false";
    /// Cycles that a node spends on each packet before sending it, one packet at a time.
    pub(crate) SEND_CYCLES: u32 = "endpoint.send_cycles", default "0", range 0..=MOST_DELAY_CYCLES;
    /// Cycles that a node spends on each packet that has arrived, one packet at a time, before the
    /// packet counts as delivered.
    pub(crate) RECEIVE_CYCLES: u32 = "endpoint.receive_cycles", default "0", range 0..=MOST_DELAY_CYCLES;
}

/// The settings under `[endpoint]`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct EndpointSettings {
    /// Places in each receive queue, if they are limited.
    pub queue_packets: Option<u32>,
    /// Overhead on sending a packet.
    pub send_cycles: u32,
    /// Overhead on receiving a packet.
    pub receive_cycles: u32,
    /// A node has so many source queues for each class. They share the class's VCs, and take turns on
    /// the injection link. The workload says how many it needs.
    pub senders: u32,
    /// Whether a packet that follows one of another class must enter by its own class's first VC.
    pub restarts_vcs: bool,
}

/// Everything about a network but its traffic.
#[derive(Clone)]
#[non_exhaustive]
pub struct NetworkSpec {
    /// The wiring.
    pub topology: Arc<Topology>,
    /// The routing function, over the VCs of one message class.
    pub routing: Arc<dyn Routing>,
    /// How a head picks among its choices.
    pub selector: Selector,
    /// The routers.
    pub router: RouterSettings,
    /// The links.
    pub link: LinkSettings,
    /// The nodes' interfaces.
    pub endpoint: EndpointSettings,
}

impl NetworkSpec {
    /// Reads the settings under `[topology]`, `[routing]`, `[router]`, `[link]` and `[endpoint]`.
    pub fn from_settings(settings: &mut Settings) -> Result<Self> {
        let topology = Arc::new(Topology::from_settings(settings)?);
        let router = RouterSettings::from_settings(settings)?;
        check_vc_count(&topology, &router)?;
        let context =
            Context { topology: Arc::clone(&topology), vcs: router.classes.routing_vcs() };
        let routing = routing::from_settings(settings, &context)?;
        let spec = Self {
            selector: Selector::from_settings(settings, routing.as_ref())?,
            link: LinkSettings::from_settings(settings)?.fit(
                settings,
                &topology,
                pipeline_of(&router),
            )?,
            endpoint: EndpointSettings {
                queue_packets: settings.optional(&QUEUE_PACKETS)?,
                send_cycles: settings.get(&SEND_CYCLES)?,
                receive_cycles: settings.get(&RECEIVE_CYCLES)?,
                senders: 1,
                restarts_vcs: router.classes.count > router.classes.physical_networks()
                    && settings.get(&RESTART_VCS)?,
            },
            topology,
            routing,
            router,
        };
        spec.check_combinations()?;
        Ok(spec)
    }

    /// The fields are public, and the engine indexes by these counts without checking.
    pub(super) fn assert_counts_agree(&self) {
        let RouterSettings { vcs, classes, input_speedup, output_speedup, .. } = self.router;
        let counts = [vcs, classes.count, classes.own_vcs, input_speedup, output_speedup];
        assert!(
            counts.iter().all(|count| (1..=VcMask::CAPACITY).contains(count))
                && vcs.checked_sub(classes.shared_vcs) == Some(classes.count * classes.own_vcs)
                && (1..=1 << u8::BITS).contains(&self.endpoint.senders)
                && check_vc_count(&self.topology, &self.router).is_ok(),
            "the router's counts were changed after they were validated"
        );
    }

    pub(super) fn pipeline(&self) -> Pipeline {
        pipeline_of(&self.router)
    }

    /// The memory of the topology and of an engine without packets.
    pub(crate) fn table_bytes(&self) -> u64 {
        let links = u64::from(self.topology.link_ids());
        let rules =
            WireRules::new(&self.topology, &self.link, self.pipeline(), self.router.counts_room());
        let lane_bytes = LANE_BYTES + rules.lane_bytes(&self.link);
        let engine = links * (LINK_BYTES + u64::from(self.router.vcs) * lane_bytes);
        links * size_of::<Target>() as u64 + engine * u64::from(self.physical_networks())
    }

    /// Those of every link of every physical network.
    pub(crate) fn all_vcs(&self) -> u64 {
        u64::from(self.topology.link_ids()) * u64::from(self.router.vcs * self.physical_networks())
    }

    /// One, unless each class has its own.
    pub(crate) fn physical_networks(&self) -> u32 {
        self.router.classes.physical_networks()
    }

    /// Refuses mechanisms that contradict each other.
    fn check_combinations(&self) -> Result<()> {
        let Self { router, link, endpoint, .. } = self;
        let is_adaptive = self.routing.selector().is_some();
        if link.flow_control == FlowControl::OnOff {
            let needs_credits = [
                (
                    router.switching != Switching::Wormhole,
                    "switching that needs room for a whole packet",
                ),
                (router.wait_for_tail_credit, "waiting for the tail's credit"),
                (is_adaptive, "adaptive routing"),
                (router.has_output_queues(), "output or internal speed-up"),
            ];
            if let Some((_, feature)) = needs_credits.into_iter().find(|(is_on, _)| *is_on) {
                let cause =
                    format!("on/off signals do not count free slots, which {feature} relies on");
                return Err(FLOW_CONTROL.error(cause, "use `credits` or `handshake`"));
            }
        }
        if router.buffering == Buffering::Damq && is_adaptive {
            let cause = "a packet joins the queue of its output as it arrives, and an adaptive routing has not chosen one";
            return Err(BUFFERING.error(cause, "use `fifo`, or an oblivious routing"));
        }
        let no_back_pressure = [
            (link.bus.is_some(), "a bus cannot refuse a packet that it has begun to carry"),
            (router.classes.are_separate, "separate networks cannot hold each other up"),
        ];
        match no_back_pressure
            .into_iter()
            .find(|(is_on, _)| *is_on && endpoint.queue_packets.is_some())
        {
            Some((_, cause)) => Err(QUEUE_PACKETS.error(cause, "leave it out")),
            None => Ok(()),
        }
    }

    /// The longest packet that may be offered.
    pub fn most_packet_flits(&self) -> u32 {
        match self.router.switching {
            Switching::Wormhole => MOST_FLITS,
            _ => self.router.buffer_flits.saturating_sub(self.routing.most_header_flits()),
        }
    }

    /// Refuses a packet that could never be granted a VC. The caller adds the place.
    pub fn check_packet(&self, flits: u32) -> Result<()> {
        if flits <= self.most_packet_flits() {
            return Ok(());
        }
        let needed = flits.saturating_add(self.routing.most_header_flits());
        Err(Error::new(
            format!(
                "a packet of {needed} flits does not fit a buffer of {}, and only wormhole switching \
                 spreads a packet over several",
                self.router.buffer_flits
            ),
            format!("set {BUFFER_FLITS}={needed}, shorten the packet, or use wormhole switching"),
        ))
    }
}

fn pipeline_of(router: &RouterSettings) -> Pipeline {
    Pipeline {
        credit_cycles: router.switch_alloc_cycles,
        flit_cycles: router.switch_alloc_cycles + router.crossbar_cycles,
        vcs: router.vcs,
        buffer_flits: router.buffer_flits,
        has_output_queues: router.has_output_queues(),
    }
}

fn check_vc_count(topology: &Topology, router: &RouterSettings) -> Result<()> {
    let links = u64::from(topology.link_ids()) * u64::from(router.classes.physical_networks());
    let per_link = router.arbiters_per_link();
    if links * u64::from(per_link) <= MOST_NETWORK_VCS {
        return Ok(());
    }
    Err(VCS.error(
        format!("{per_link} VCs or switch ports on each of {links} links are more than the limit of {MOST_NETWORK_VCS}"),
        format!("use at most {}, or a smaller network", MOST_NETWORK_VCS / links),
    ))
}
