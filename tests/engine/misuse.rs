//! A program that breaks the engine's rules is stopped, and never gets a wrong result.

use std::sync::Arc;

use flitsim::network::{Events, Network, Offer};
use flitsim::routing::{Choice, Choices, Head, Routing};
use flitsim::topology::{Builder, LinkTiming, Port};
use flitsim::units::VcMask;

use crate::common::{deliver, scenario};

/// Offers the same ports to every head.
struct Always(&'static [u16]);

impl Routing for Always {
    fn route(&self, _head: Head, choices: &mut Choices) {
        choices.extend(self.0.iter().map(|&port| Choice::new(port, VcMask(u64::MAX), 0)));
    }
}

/// Whether a packet crosses a line of two routers, whose ports are the link and the node.
fn arrives(ports: &'static [u16]) -> bool {
    let mut spec = scenario("topology.size=2").network;
    spec.routing = Arc::new(Always(ports));
    deliver(&spec, 1, &[Offer { destination: 1, flits: 1, ..Offer::default() }]).is_some()
}

#[test]
fn a_head_without_a_choice_is_a_deadlock() {
    assert!(!arrives(&[]));
}

#[test]
#[should_panic(expected = "a port that the router does not have")]
fn a_port_out_of_range() {
    arrives(&[2]);
}

#[test]
#[should_panic(expected = "the wrong node")]
fn an_exit_at_the_wrong_node() {
    arrives(&[1]);
}

#[test]
#[should_panic(expected = "needs a `selector`")]
fn choices_without_a_selector() {
    arrives(&[0, 1]);
}

#[test]
#[should_panic(expected = "after they were validated")]
fn counts_changed_after_validation() {
    let mut spec = scenario("").network;
    spec.router.vcs = 1;
    Network::new(&spec, 1);
}

#[test]
#[should_panic(expected = "no such nodes")]
fn a_node_out_of_range() {
    Network::new(&scenario("").network, 1).offer(Offer {
        source: 64,
        flits: 1,
        ..Offer::default()
    });
}

#[test]
#[should_panic(expected = "length of packet")]
fn a_long_packet_among_single_flits() {
    let spec = scenario("").network;
    Network::new(&spec, 1).for_single_flits(&spec).offer(Offer { flits: 2, ..Offer::default() });
}

/// Wires two routers of two ports each, from port 0 of the first and from a node.
fn wire(to: (u32, u16), entry: (u32, u16)) -> Builder {
    let port = |(router, port)| Port { router, port };
    let mut builder = Builder::new(2, |_| 2).unwrap();
    builder.one_way(port((0, 0)), port(to));
    builder.attach(port(entry), port((1, 1))).unwrap();
    builder
}

#[test]
#[should_panic(expected = "router: 2, port: 0 } does not exist")]
fn a_link_to_a_router_out_of_range() {
    wire((2, 0), (0, 1));
}

#[test]
#[should_panic(expected = "router: 0, port: 2 } does not exist")]
fn a_node_at_a_port_out_of_range() {
    wire((1, 0), (0, 2));
}

#[test]
#[should_panic(expected = "two links lead into")]
fn two_links_into_one_port() {
    wire((1, 0), (1, 0));
}

#[test]
#[should_panic(expected = "link 5 does not exist")]
fn a_timing_of_a_link_out_of_range() {
    wire((1, 0), (0, 1)).set_timing(5, LinkTiming { cycles: Some(2), flit_cycles: None });
}

#[test]
#[should_panic(expected = "a packet that it cannot send")]
fn a_packet_that_is_fed_for_a_failed_node() {
    let mut network = Network::new(&scenario("topology.failed_routers=9").network, 1);
    network.offer(Offer { flits: 1, ..Offer::default() });
    let next = |(): &mut (), last: &Offer| Offer { destination: 9, ..*last };
    network.advance_fed(10, &mut [(); 64], next, &mut Events::default());
}

#[test]
#[should_panic(expected = "a node that has failed")]
fn a_packet_from_a_failed_node() {
    let mut network = Network::new(&scenario("topology.failed_routers=9").network, 1);
    network.offer(Offer { source: 9, flits: 1, ..Offer::default() });
}
