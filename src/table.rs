//! The containers of the engine's inner loops, and the crate's only unsafe code.
//!
//! They skip bounds checks in release builds (docs/performance.md has the gain); builds with debug
//! assertions, such as the tests, keep them. Every index is the id of a link, lane, packet or list
//! entry that the engine derived from the topology, whose builder checks it. Three kinds of number
//! come from outside, and are checked where they enter: the counts of VCs and classes in
//! `Network::tiled`, an offer's nodes and class by `Limits`, and a routing's port in `ports::output`.
//! A routing's VCs only ever narrow a link's own set.
#![allow(unsafe_code)]

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

#[inline(always)]
fn in_bounds(index: usize, len: usize) -> usize {
    debug_assert!(index < len, "index {index} of {len}");
    // SAFETY: see above.
    unsafe { std::hint::assert_unchecked(index < len) };
    index
}

/// Records indexed by an id that the engine made itself, or has checked.
#[derive(Debug, Clone)]
pub(crate) struct Table<T>(pub Vec<T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// A table's records as a slice, whose address a loop can keep in a register.
#[derive(Debug)]
#[repr(transparent)]
pub(crate) struct Records<T>(pub [T]);

impl<T> Records<T> {
    #[inline(always)]
    pub fn of(records: &[T]) -> &Self {
        // SAFETY: `Records` is a transparent wrapper of the slice.
        unsafe { &*(std::ptr::from_ref(records) as *const Self) }
    }

    #[inline(always)]
    pub fn of_mut(records: &mut [T]) -> &mut Self {
        // SAFETY: as for `of`.
        unsafe { &mut *(std::ptr::from_mut(records) as *mut Self) }
    }
}

impl<T> Deref for Table<T> {
    type Target = Records<T>;
    #[inline(always)]
    fn deref(&self) -> &Records<T> {
        Records::of(&self.0)
    }
}

impl<T> DerefMut for Table<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Records<T> {
        Records::of_mut(&mut self.0)
    }
}

impl<T> Index<u32> for Records<T> {
    type Output = T;
    #[inline(always)]
    fn index(&self, id: u32) -> &T {
        &self.0[in_bounds(id as usize, self.0.len())]
    }
}

impl<T> IndexMut<u32> for Records<T> {
    #[inline(always)]
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.0[in_bounds(id as usize, self.0.len())]
    }
}

/// A record's place in a table, in words and not in records. A processor scales an index by at most
/// 8 for nothing, so this saves a product at every use of a larger record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) struct Spot(pub u32);

impl<T> Records<T> {
    const WORDS: usize = {
        assert!(size_of::<T>().is_multiple_of(size_of::<u64>()));
        size_of::<T>() / size_of::<u64>()
    };
    /// The most records that spots can tell apart.
    pub const MOST_SPOTS: usize = u32::MAX as usize / Self::WORDS;

    #[inline(always)]
    pub fn spot(index: usize) -> Spot {
        Spot((index * Self::WORDS) as u32)
    }

    #[inline(always)]
    pub fn index_of(Spot(words): Spot) -> u32 {
        words / Self::WORDS as u32
    }

    /// Every record, with its spot.
    #[inline(always)]
    pub fn spotted(&self) -> impl ExactSizeIterator<Item = (Spot, &T)> {
        assert!(self.0.len() <= Self::MOST_SPOTS);
        Spotted { records: self, words: 0 }
    }

    #[inline(always)]
    fn words_before(&self, Spot(words): Spot) -> usize {
        debug_assert!((words as usize).is_multiple_of(Self::WORDS));
        debug_assert!(words as usize / Self::WORDS < self.0.len());
        words as usize
    }
}

/// It counts in words alone, which saves the inner loops a counter.
struct Spotted<'a, T> {
    records: &'a Records<T>,
    words: usize,
}

impl<'a, T> Iterator for Spotted<'a, T> {
    type Item = (Spot, &'a T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.words == self.records.0.len() * Records::<T>::WORDS {
            return None;
        }
        let spot = Spot(in_bounds(self.words, u32::MAX as usize) as u32);
        self.words += Records::<T>::WORDS;
        Some((spot, &self.records[spot]))
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.records.0.len() - self.words / Records::<T>::WORDS;
        (left, Some(left))
    }
}

impl<T> ExactSizeIterator for Spotted<'_, T> {}

impl<T> Index<Spot> for Records<T> {
    type Output = T;
    #[inline(always)]
    fn index(&self, spot: Spot) -> &T {
        // SAFETY: a spot comes from `spot`, for a record of this table.
        unsafe { &*self.0.as_ptr().byte_add(self.words_before(spot) * size_of::<u64>()) }
    }
}

impl<T> IndexMut<Spot> for Records<T> {
    #[inline(always)]
    fn index_mut(&mut self, spot: Spot) -> &mut T {
        let bytes = self.words_before(spot) * size_of::<u64>();
        // SAFETY: as for `index`.
        unsafe { &mut *self.0.as_mut_ptr().byte_add(bytes) }
    }
}

impl<T: Clone> Table<T> {
    /// Each of some records `times` in a row, with no room to spare.
    pub fn repeating(records: impl ExactSizeIterator<Item = T>, times: u32) -> Self {
        let mut all = Vec::with_capacity(records.len() * times as usize);
        records.for_each(|record| all.extend(std::iter::repeat_n(record, times as usize)));
        Self(all)
    }
}

/// Copies a record whole. An assignment is made field by field if some are also read.
#[inline(always)]
pub(crate) fn copy<T: Copy>(from: &T, to: &mut T) {
    std::slice::from_mut(to).copy_from_slice(std::slice::from_ref(from));
}

/// Brings some records into the cache. It reads them, since a processor may drop mere hints when
/// there are many.
#[inline]
pub(crate) fn prefetch<T>(records: &[T]) {
    let bytes = records.as_ptr().cast::<MaybeUninit<u8>>();
    for offset in (0..size_of_val(records)).step_by(64) {
        // SAFETY: the byte is within the records, and may be padding.
        unsafe { bytes.add(offset).read_volatile() };
    }
}

/// Asks for a record to be brought into the cache, without waiting for it.
#[inline(always)]
pub(crate) fn hint<T>(_record: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction, which reads nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_record).cast());
    }
}

impl<T> FromIterator<T> for Table<T> {
    fn from_iter<I: IntoIterator<Item = T>>(records: I) -> Self {
        Self(records.into_iter().collect())
    }
}

/// Appends the items that pass a test whose outcome a processor cannot predict. Every item is
/// written, and only the length depends on the test, so there is no branch to mispredict.
pub(crate) struct Picker<T> {
    /// A pointer and not an index, because the inner loops are short of registers.
    next: *mut T,
    end: *mut T,
}

impl<T: Copy> Picker<T> {
    /// Lets `fill` show up to `count` items to a picker for each of `lists`.
    #[inline(always)]
    pub fn fill<const N: usize>(
        mut lists: [&mut Vec<T>; N],
        count: usize,
        fill: impl FnOnce(&mut [Picker<T>; N]),
    ) {
        lists.iter_mut().for_each(|list| list.reserve(count));
        let mut pickers = lists.each_mut().map(|list| {
            let Range { start, end } = list.spare_capacity_mut().as_mut_ptr_range();
            Picker { next: start.cast(), end: end.cast() }
        });
        fill(&mut pickers);
        for (list, picker) in lists.into_iter().zip(pickers) {
            // SAFETY: `next` is in the list's buffer, and every place before it has been written.
            unsafe { list.set_len(picker.next.offset_from_unsigned(list.as_ptr())) };
        }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.keep_if(true, item);
    }

    #[inline(always)]
    pub fn keep_if(&mut self, keep: bool, item: T) {
        debug_assert!(self.next < self.end, "a picker was shown too many items");
        // SAFETY: `fill` has made room for every item that is shown.
        unsafe {
            self.next.write(item);
            self.next = self.next.add(keep.into());
        }
    }

    /// Copies an item once: to the `other` picker if it `goes`, and else to this one.
    ///
    /// # Safety
    ///
    /// `item` must be readable.
    #[inline(always)]
    unsafe fn share(&mut self, other: &mut Self, goes: bool, item: *const T) {
        debug_assert!(self.next < self.end && other.next < other.end);
        // SAFETY: both have room for every item that is shown.
        unsafe {
            let next = select_unpredictable(goes, other.next, self.next);
            next.copy_from(item, 1);
            other.next = select_unpredictable(goes, next.add(1), other.next);
            self.next = select_unpredictable(goes, self.next, next.add(1));
        }
    }
}

/// Appends to `list` the items that pass a test, without a branch.
#[inline(always)]
pub(crate) fn pick<T: Copy>(list: &mut Vec<T>, items: &[T], keep: impl Fn(&T) -> bool) {
    Picker::fill([list], items.len(), |[picker]| {
        items.iter().for_each(|item| picker.keep_if(keep(item), *item))
    });
}

/// Keeps the items that pass a test, without a branch.
#[inline(always)]
pub(crate) fn retain<T: Copy>(list: &mut Vec<T>, mut passes: impl FnMut(T) -> bool) {
    let (items, mut kept) = (&mut list[..], 0);
    for index in 0..items.len() {
        let item = items[index];
        items[in_bounds(kept, items.len())] = item;
        kept += usize::from(passes(item));
    }
    list.truncate(kept);
}

/// Moves the items that pass a test from `list` to the end of `passing`, without a branch.
#[inline(always)]
pub(crate) fn partition<T: Copy>(
    list: &mut Vec<T>,
    passing: &mut Vec<T>,
    mut passes: impl FnMut(&T) -> bool,
) {
    let Range { start, end } = list.as_mut_ptr_range();
    let (mut item, mut failing) = (start, Picker { next: start, end });
    Picker::fill([passing], list.len(), |[passing]| {
        while item != end {
            // SAFETY: `item` is in the list, and `failing` writes only to places up to it.
            unsafe {
                failing.share(passing, passes(&*item), item);
                item = item.add(1);
            }
        }
    });
    // SAFETY: `failing` began at the list's start.
    list.truncate(unsafe { failing.next.offset_from_unsigned(start) });
}

/// Appends each item to the second list if it passes a test and else to the first, without a branch.
#[inline(always)]
pub(crate) fn split<'a, T: Copy + 'a>(
    items: impl ExactSizeIterator<Item = &'a T>,
    lists: [&mut Vec<T>; 2],
    passes: impl Fn(&T) -> bool,
) {
    Picker::fill(lists, items.len(), |[failing, passing]| {
        // SAFETY: each item is a reference.
        items.for_each(|item| unsafe { failing.share(passing, passes(item), item) });
    });
}
