//! How many packets have entered a router by each link, and how many want each of its outputs.

use crate::table::{Records, Table};
use crate::units::LinkId;

/// A packet that wants the link, at the router before it.
const WANTING: u64 = 1;
/// Half of a packet that has entered by the link. It counts one more until its tail has been sent.
const HALF_PRESENT: u64 = 1 << u32::BITS;

/// By link, both counts in one word. It is empty, and counts nothing, where no train can run.
#[derive(Debug)]
pub(crate) struct Demand(pub Table<u64>);

impl Demand {
    /// No packet is ever alone at the links for which `is_unknown` holds.
    pub fn new(links: u32, is_unknown: impl Fn(LinkId) -> bool) -> Self {
        Self((0..links).map(|link| u64::from(is_unknown(link)) * WANTING).collect())
    }

    #[inline(always)]
    pub fn tally(&mut self) -> Tally<'_> {
        Tally(&mut self.0)
    }

    /// Whether a packet has its input and its output to itself. If `must_be_whole`, its tail must
    /// also have been sent.
    #[inline(always)]
    pub fn is_alone(&self, input: LinkId, output: LinkId, must_be_whole: bool) -> bool {
        let halves = (self.0[input] / HALF_PRESENT) as u32;
        (self.0[output] as u32 == 1) & (halves <= 3 - u32::from(must_be_whole))
    }
}

/// The counts, borrowed for a loop that changes them.
pub(crate) struct Tally<'a>(&'a mut Records<u64>);

impl Tally<'_> {
    /// A link that leads to a node or another region has tails and no heads, so its count wraps.
    #[inline(always)]
    fn add(&mut self, link: LinkId, change: u64) {
        if !self.0.0.is_empty() {
            self.0[link] = self.0[link].wrapping_add(change);
        }
    }

    #[inline(always)]
    pub fn enter(&mut self, input: LinkId, output: LinkId) {
        self.add(input, 3 * HALF_PRESENT);
        self.add(output, WANTING);
    }

    #[inline(always)]
    pub fn leave(&mut self, input: LinkId, output: LinkId) {
        self.add(input, (2 * HALF_PRESENT).wrapping_neg());
        self.add(output, (WANTING + HALF_PRESENT).wrapping_neg());
    }

    /// A source has sent a tail.
    #[inline(always)]
    pub fn complete(&mut self, input: LinkId) {
        self.add(input, HALF_PRESENT.wrapping_neg());
    }
}
