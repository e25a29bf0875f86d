//! Whether banks or lists are quicker at the present load.

use fearless_simd::{Level, Simd, SimdBase, dispatch};

use super::rows::WIDTH;
use super::shape::Shape;
use crate::router::buffers::Buffers;

/// A change costs about as much as ten ticks, and the load on a single bank is unsteady.
const LEAST_WINDOW_TICKS: u32 = 16;
const WINDOW_BANK_TICKS: u32 = 256;
/// The instructions that a flit-hop takes less in a bank than in a list.
const SAVED_INSTRUCTIONS: u64 = 40;

#[derive(Debug)]
pub(crate) struct Gauge {
    pub level: Level,
    pub(super) shape: Shape,
    window_ticks: u32,
    /// The flit-hops in a window at which both are equally quick. Absent if they take turns.
    even_flit_hops: Option<u64>,
    ticks_left: u32,
    pub flit_hops: u64,
}

impl Gauge {
    /// Absent unless the routers fit a bank. The caller vouches that the switch has no options. With
    /// `turn_ticks`, banks and lists take turns whatever the load.
    pub fn new(buffers: &Buffers, turn_ticks: Option<u32>) -> Option<Self> {
        let (shape, level) = (Shape::new(buffers)?, Level::new());
        let Shape { banks, ports, vcs } = shape;
        let window_ticks = turn_ticks.unwrap_or(LEAST_WINDOW_TICKS.max(WINDOW_BANK_TICKS / banks));
        let vectors = u64::from(banks * WIDTH) / dispatch!(level, simd => vector_bytes(simd));
        let instructions = u64::from(ports * (30 * vcs + 220)) * vectors;
        let mut even_flit_hops = instructions * u64::from(window_ticks) / SAVED_INSTRUCTIONS;
        if let Ok(scale) = std::env::var("EVEN") {
            even_flit_hops = even_flit_hops * scale.parse::<u64>().unwrap() / 100;
        }
        let level = match std::env::var("LEVEL").as_deref() {
            Ok("2") => Level::Avx2(level.as_avx2().unwrap()),
            Ok("1") => Level::Sse4_2(level.as_sse4_2().unwrap()),
            Ok("0") => Level::baseline(),
            _ => level,
        };
        Some(Self {
            level,
            shape,
            window_ticks,
            even_flit_hops: turn_ticks.is_none().then_some(even_flit_hops),
            ticks_left: window_ticks,
            flit_hops: 0,
        })
    }

    /// Counts a tick. Returns whether to go over from lists to banks, or back if `has_banks`.
    #[inline(always)]
    pub fn wants_change(&mut self, has_banks: bool) -> bool {
        self.ticks_left -= 1;
        if self.ticks_left > 0 {
            return false;
        }
        self.ticks_left = self.window_ticks;
        let flit_hops = std::mem::take(&mut self.flit_hops);
        self.even_flit_hops.is_none_or(|even| match has_banks {
            true => flit_hops < even - even / 4,
            false => flit_hops > even + even / 8,
        })
    }
}

#[inline(always)]
fn vector_bytes<S: Simd>(_: S) -> u64 {
    S::u8s::LEN as u64
}
