//! Whether banks or lists are quicker at the present load.

use fearless_simd::{Level, Simd, SimdBase, dispatch};

use super::rows::WIDTH;
use super::shape::Shape;
use crate::router::buffers::Buffers;

/// A change costs about as much as ten ticks, and the load on a single bank is unsteady.
const LEAST_WINDOW_TICKS: u32 = 16;
const WINDOW_BANK_TICKS: u32 = 256;
/// With shorter buffers a connection leaves its bank after nearly every flit.
const LEAST_BUFFER_FLITS: u32 = 4;
/// Lists suffer more than banks where the tables outgrow the cache, so banks pay from a lower load.
const LARGE_SHARE: f64 = 0.6;

#[derive(Debug)]
pub(crate) struct Gauge {
    /// The processor's vector instructions.
    pub level: Level,
    pub(super) shape: Shape,
    window_ticks: u32,
    /// The flit-hops in a window at which both are equally quick. Absent if they take turns.
    even_flit_hops: Option<u64>,
    ticks_left: u32,
    /// Those of this window so far.
    pub flit_hops: u64,
}

impl Gauge {
    /// Absent unless the routers fit a bank, and it can pay. With `turn_ticks`, banks and lists take
    /// turns whatever the load.
    pub fn new(buffers: &Buffers, turn_ticks: Option<u32>) -> Option<Self> {
        let (shape, level) = (Shape::new(buffers)?, Level::new());
        let can_pay = buffers.settings.buffer_flits >= LEAST_BUFFER_FLITS && !level.is_fallback();
        let window_ticks = LEAST_WINDOW_TICKS.max(WINDOW_BANK_TICKS / shape.banks);
        let share = if buffers.is_large() { LARGE_SHARE } else { 1.0 };
        let even = share * even_flit_hops(shape, level) * f64::from(window_ticks);
        let window_ticks = turn_ticks.or(can_pay.then_some(window_ticks))?;
        Some(Self {
            level,
            shape,
            window_ticks,
            even_flit_hops: turn_ticks.is_none().then_some(even as u64),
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

/// The flit-hops in a tick from which banks are quicker: a fit to timings of 5 to 15 ports, with
/// vectors of 16 to 64 bytes.
fn even_flit_hops(shape: Shape, level: Level) -> f64 {
    let vectors = f64::from(WIDTH) / dispatch!(level, simd => vector_bytes(simd));
    let per_port = 1.0 + 0.5 * f64::from(shape.vcs) + 4.0 * f64::from(shape.planes());
    f64::from(shape.port_rows()) * per_port * (0.3 + 0.7 * vectors)
}

#[inline(always)]
fn vector_bytes<S: Simd>(_: S) -> f64 {
    S::u8s::LEN as f64
}
