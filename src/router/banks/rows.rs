//! The banks' state. A row has one byte for each router of a bank.

use std::ops::{Index, IndexMut};

use fearless_simd::{Simd, SimdBase, u8x64};

use crate::router::arbiter::Seat;
use crate::table::Records;
use crate::units::LinkId;

/// The routers of a bank.
pub(super) const WIDTH: u32 = 64;
/// The most that a byte's fields can hold.
pub(super) const MOST_PORTS: u32 = 16;
pub(super) const MOST_VCS: u32 = 8;
pub(super) const MOST_LANES: u32 = 64;

/// A [`Seat`] as a byte is its port, then a guard bit, then its VC.
pub(super) const PORT_SHIFT: u32 = 4;
pub(super) const GUARD: u8 = 0x08;
pub(super) const VC: u8 = 0x07;

/// A budget is a count of flits, and above it whether the first is a head that must be announced.
pub(super) const FLITS: u8 = 0x7F;
pub(super) const HEAD: u8 = 0x80;

/// A row's number, times the width, plus a router's place in its bank.
#[derive(Debug, Clone, Copy)]
pub(super) struct Slot(pub u32);

#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Row(pub [u8; WIDTH as usize]);

impl Row {
    pub fn of(byte: u8) -> Self {
        Self([byte; _])
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u8x64<S> {
        u8x64::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, bytes: u8x64<S>) {
        bytes.store_array(&mut self.0);
    }
}

impl Index<Slot> for Records<Row> {
    type Output = u8;
    #[inline(always)]
    fn index(&self, Slot(slot): Slot) -> &u8 {
        &self[slot / WIDTH].0[(slot % WIDTH) as usize]
    }
}

impl IndexMut<Slot> for Records<Row> {
    #[inline(always)]
    fn index_mut(&mut self, Slot(slot): Slot) -> &mut u8 {
        &mut self[slot / WIDTH].0[(slot % WIDTH) as usize]
    }
}

/// A router's links are consecutive, so their lowest bits tell them apart and keep their order.
#[inline(always)]
pub(super) fn narrow(seat: Seat) -> u8 {
    (seat.port() << PORT_SHIFT) as u8 | seat.vc() as u8 & VC
}

/// The seat of a byte, at a router whose first output is `first`.
pub(super) fn widen(byte: u8, first: LinkId) -> Seat {
    let port = u32::from(byte >> PORT_SHIFT).wrapping_sub(first) % MOST_PORTS;
    Seat::new(first + port, (byte & VC).into())
}
