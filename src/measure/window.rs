//! The packets delivered during a stretch of time, kept as totals over equal slices of it.

use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use super::Estimate;
use super::histogram::{Distribution, Histogram};
use crate::network::Delivery;
use crate::units::Cycle;

/// Totals over the packets delivered in some cycles.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub cycles: Cycle,
    pub packets: u64,
    pub flits: u64,
    pub hops: u64,
    pub latency_cycles: u128,
    pub queue_cycles: u128,
}

impl Tally {
    #[inline]
    pub fn record(&mut self, delivery: &Delivery) {
        self.packets += 1;
        self.flits += u64::from(delivery.offer.flits);
        self.hops += u64::from(delivery.hops);
        self.latency_cycles += u128::from(delivery.latency());
        self.queue_cycles += u128::from(delivery.injected - delivery.offer.created);
    }

    /// One of the totals, per packet. It is 0 without packets.
    pub fn per_packet(&self, total: impl Into<u128>) -> f64 {
        total.into() as f64 / self.packets.max(1) as f64
    }

    /// The parts of the mean latency, in cycles.
    pub fn latency(&self) -> (f64, f64) {
        (self.latency_cycles as f64, self.packets as f64)
    }

    /// The parts of the throughput, in flits per cycle.
    pub fn throughput(&self) -> (f64, f64) {
        (self.flits as f64, self.cycles as f64)
    }
}

impl Add for Tally {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            cycles: self.cycles + other.cycles,
            packets: self.packets + other.packets,
            flits: self.flits + other.flits,
            hops: self.hops + other.hops,
            latency_cycles: self.latency_cycles + other.latency_cycles,
            queue_cycles: self.queue_cycles + other.queue_cycles,
        }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), Add::add)
    }
}

/// Cycles from a packet's creation to its tail's delivery.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Latency {
    /// The mean.
    pub mean: f64,
    /// Half the width of the mean's 95% confidence interval. A workload that ends has none.
    pub ci95: Option<f64>,
    /// The median.
    pub p50: Cycle,
    /// The 90th percentile.
    pub p90: Cycle,
    /// The 99th percentile.
    pub p99: Cycle,
    /// The highest.
    pub max: Cycle,
    /// The part of the mean spent in the source queue.
    pub source_queue: f64,
    /// The rest of the mean.
    pub network: f64,
    /// How many packets took how long.
    #[serde(default)]
    pub distribution: Distribution,
}

/// What has been delivered since a cycle.
#[derive(Debug, Clone, Default)]
pub(crate) struct Window {
    slices: Vec<Tally>,
    closed_until: Cycle,
    /// The slices that are about to be closed, each with its end, and what has come after them.
    closing: Vec<(Cycle, Tally)>,
    open: Tally,
    histogram: Histogram,
}

impl Window {
    /// The batches behind a confidence interval.
    pub const BATCHES: usize = 32;
    /// A window that may grow has from this many slices to twice as many.
    pub const LEAST_SLICES: usize = 4 * Self::BATCHES;

    /// An empty window from cycle `start` on.
    pub fn new(start: Cycle) -> Self {
        Self { closed_until: start, ..Self::default() }
    }

    /// Says at which cycles slices will end before the next [closing](Self::close_slices).
    pub fn plan_slices(&mut self, ends: &[Cycle]) {
        self.closing.extend(ends.iter().map(|&end| (end, std::mem::take(&mut self.open))));
    }

    /// Takes deliveries in any order.
    #[inline]
    pub fn record(&mut self, deliveries: &[Delivery]) {
        deliveries.iter().for_each(|it| self.histogram.add(it.latency()));
        let add = |tally: &mut Tally| {
            let mut sum = *tally;
            deliveries.iter().for_each(|it| sum.record(it));
            *tally = sum;
        };
        match &mut self.closing[..] {
            [] => add(&mut self.open),
            [(end, first), ..] if deliveries.iter().all(|it| it.delivered <= *end) => add(first),
            closing => deliveries.iter().for_each(|it| {
                let slice = closing.partition_point(|&(end, _)| end < it.delivered);
                closing.get_mut(slice).map_or(&mut self.open, |(_, tally)| tally).record(it);
            }),
        }
    }

    /// Ends the slices that were planned.
    pub fn close_slices(&mut self) {
        for (end, tally) in std::mem::take(&mut self.closing) {
            self.slices.push(Tally {
                cycles: end - std::mem::replace(&mut self.closed_until, end),
                ..tally
            });
            if self.slices.len() == 2 * Self::LEAST_SLICES {
                self.slices = self.grouped(Self::LEAST_SLICES).collect();
            }
        }
    }

    /// How long further slices must be, to match the others.
    pub fn slice_cycles(&self) -> Cycle {
        self.slices.first().map_or(1, |slice| slice.cycles.max(1))
    }

    pub fn total(&self) -> Tally {
        self.slices.iter().copied().sum::<Tally>() + self.open
    }

    fn grouped(&self, groups: usize) -> impl Iterator<Item = Tally> {
        let start = move |group: usize| group * self.slices.len() / groups;
        (0..groups).map(move |at| self.slices[start(at)..start(at + 1)].iter().copied().sum())
    }

    /// Whether packets came throughout, and not in a few clumps.
    pub fn is_evenly_filled(&self) -> bool {
        self.grouped(Self::BATCHES).all(|batch| batch.packets > 0)
    }

    fn batches(&self, parts: fn(&Tally) -> (f64, f64)) -> Vec<(f64, f64)> {
        self.grouped(Self::BATCHES).map(|batch| parts(&batch)).collect()
    }

    /// The estimate of [`Tally::latency`] or [`Tally::throughput`].
    pub fn estimate(&self, parts: fn(&Tally) -> (f64, f64)) -> Option<Estimate> {
        Estimate::of_ratio(&self.batches(parts))
    }

    /// Whether the first quarter differs from the second half by more than chance explains, and by
    /// more than a fraction `negligible`.
    pub fn drifts(&self, parts: fn(&Tally) -> (f64, f64), negligible: f64) -> bool {
        let batches = self.batches(parts);
        let early = Estimate::of_ratio(&batches[..Self::BATCHES / 4]);
        let late = Estimate::of_ratio(&batches[Self::BATCHES / 2..]);
        early.zip(late).is_some_and(|(early, late)| {
            (early.mean - late.mean).abs() > (2.5 * late.ci95).max(negligible * late.mean)
        })
    }

    pub fn latency(&self) -> Option<Latency> {
        let total = Some(self.total()).filter(|total| total.packets > 0)?;
        Some(Latency {
            mean: total.per_packet(total.latency_cycles),
            ci95: self.estimate(Tally::latency).filter(|_| total.packets > 1).map(|it| it.ci95),
            p50: self.histogram.percentile(50),
            p90: self.histogram.percentile(90),
            p99: self.histogram.percentile(99),
            max: self.histogram.max(),
            source_queue: total.per_packet(total.queue_cycles),
            network: total.per_packet(total.latency_cycles - total.queue_cycles),
            distribution: self.histogram.distribution(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::Offer;

    #[test]
    fn deliveries_fall_into_their_own_slices_in_any_order() {
        let at = |delivered| Delivery { offer: Offer::default(), injected: 0, delivered, hops: 0 };
        let mut window = Window::new(10);
        window.record(&[at(11)]);
        window.plan_slices(&[13, 14, 20]);
        window.record(&[at(12)]);
        window.record(&[21, 13, 20, 15].map(at));
        window.close_slices();
        let slices: Vec<_> =
            window.slices.iter().map(|it| (it.cycles, it.latency_cycles)).collect();
        assert_eq!(slices, [(3, 11 + 12 + 13), (1, 0), (6, 15 + 20)]);
        assert_eq!(window.total().packets, 6);
    }
}
