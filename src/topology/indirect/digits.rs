//! Mixed-radix numbers as bit fields, so that routing needs no division.

/// Where one digit lies among packed ones. The default has no bits, and so is always 0.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Field {
    pub shift: u32,
    /// Its bits, in their place.
    pub bits: u32,
}

impl Field {
    /// The digit.
    #[inline(always)]
    pub fn of(self, packed: u32) -> u32 {
        (packed & self.bits) >> self.shift
    }
}

/// The digits of every number below the product of some radices. Digit 0 varies fastest.
#[derive(Debug, Clone)]
pub(crate) struct Digits {
    /// Where each digit's field starts, and where the last ends.
    shifts: Vec<u32>,
    packed: Vec<u32>,
}

impl Digits {
    /// The product of the radices must be within the limit on routers; the fields then fit in 31 bits.
    pub fn new(radices: &[u32]) -> Self {
        let (mut shifts, mut packed, mut shift) = (vec![0], vec![0], 0);
        for &radix in radices {
            let lower = packed.len();
            for digit in 1..radix {
                for index in 0..lower {
                    packed.push(packed[index] | digit << shift);
                }
            }
            shift += radix.next_power_of_two().ilog2();
            shifts.push(shift);
        }
        Self { shifts, packed }
    }

    /// How many numbers there are.
    pub fn count(&self) -> u32 {
        self.packed.len() as u32
    }

    /// A number's digits.
    #[inline]
    pub fn packed(&self, number: u32) -> u32 {
        self.packed[number as usize]
    }

    /// Where one digit lies.
    #[inline]
    pub fn field(&self, place: usize) -> Field {
        let shift = self.shifts[place];
        Field { shift, bits: (1 << self.shifts[place + 1]) - (1 << shift) }
    }

    /// One digit.
    #[inline]
    pub fn digit(&self, packed: u32, place: usize) -> u32 {
        self.field(place).of(packed)
    }
}
