//! The banks' state. A row has one byte for each router of a bank.

use std::ops::{Deref, DerefMut};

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
pub(super) type Slot = u32;

pub(super) type Row = [u8; WIDTH as usize];

/// A row in and out of a vector.
pub(super) trait Vector {
    fn load<S: Simd>(&self, simd: S) -> u8x64<S>;
    fn store<S: Simd>(&mut self, bytes: u8x64<S>);
}

impl Vector for Row {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u8x64<S> {
        u8x64::load_array_ref(simd, self)
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, bytes: u8x64<S>) {
        bytes.store_array(self);
    }
}

/// Rows that each fill one cache line.
#[derive(Debug)]
pub(super) struct Sheet {
    bytes: Vec<u8>,
    first: usize,
}

impl Sheet {
    /// Every byte of a row starts as `byte_of` its number.
    pub fn new(rows: u32, byte_of: impl Fn(u32) -> u8) -> Self {
        let bytes = vec![0; (rows + 1) as usize * size_of::<Row>()];
        let first = bytes.as_ptr().addr().wrapping_neg() % size_of::<Row>();
        let mut sheet = Self { bytes, first };
        (0..rows).for_each(|row| sheet.rows()[row].fill(byte_of(row)));
        sheet
    }

    /// Those whose byte is not 0.
    pub fn used_slots(&self) -> impl Iterator<Item = Slot> {
        (0..).zip(&self.0).filter(|&(_, &byte)| byte != 0).map(|(slot, _)| slot)
    }

    #[inline(always)]
    pub fn rows(&mut self) -> &mut Records<Row> {
        Records::of_mut(self.bytes[self.first..].as_chunks_mut().0)
    }
}

/// Its bytes, by [`Slot`].
impl Deref for Sheet {
    type Target = Records<u8>;
    #[inline(always)]
    fn deref(&self) -> &Records<u8> {
        Records::of(&self.bytes[self.first..])
    }
}

impl DerefMut for Sheet {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Records<u8> {
        Records::of_mut(&mut self.bytes[self.first..])
    }
}

/// A router's links are consecutive, so their lowest bits tell them apart and keep their order. The VC
/// must fit its field.
#[inline(always)]
pub(super) fn narrow(seat: Seat) -> u8 {
    (seat.word() >> (Seat::VC_BITS - PORT_SHIFT) | seat.word()) as u8
}

/// The seat of a byte, at a router whose first output is `first`.
pub(super) fn widen(byte: u8, first: LinkId) -> Seat {
    let port = u32::from(byte >> PORT_SHIFT).wrapping_sub(first) % MOST_PORTS;
    Seat::new(first + port, (byte & VC).into())
}
