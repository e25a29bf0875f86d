//! The containers of the engine's inner loops, and the crate's only unsafe code.
//!
//! They skip bounds checks in release builds (docs/performance.md has the gain); builds with debug
//! assertions, such as the tests, keep them. Every index is the id of a link, lane, packet, hop or list
//! entry that the engine derived from the topology, whose builder checks it. Three kinds of number
//! come from outside, and are checked where they enter: the counts of VCs and classes in
//! `Network::tiled`, an offer's nodes, class and sender by `Limits`, and a routing's port in `checked_output`.
//! A routing's VCs only ever narrow a link's own set.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut, Index, IndexMut};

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

impl<T> Records<T> {
    /// So many records from the `first` on, of which there is at least one.
    #[inline(always)]
    pub fn run(&self, first: u32, count: u32) -> &[T] {
        let rest = &self.0[in_bounds(first as usize, self.0.len())..];
        &rest[..=in_bounds(count as usize - 1, rest.len())]
    }

    /// The same where the count is fixed.
    #[inline(always)]
    pub fn array<const COUNT: usize>(&self, first: u32) -> &[T; COUNT] {
        self.run(first, COUNT as u32).try_into().expect("a run has the length that was asked for")
    }

    #[inline(always)]
    pub fn array_mut<const COUNT: usize>(&mut self, first: u32) -> &mut [T; COUNT] {
        let last = in_bounds(first as usize + COUNT - 1, self.0.len());
        (&mut self.0[first as usize..=last]).try_into().expect("the range has that length")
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
    const MOST_SPOTS: usize = u32::MAX as usize / Self::WORDS;

    #[inline(always)]
    fn spot(index: usize) -> Spot {
        Spot((index * Self::WORDS) as u32)
    }

    /// The spot that has the same index as one in a table of larger records.
    #[inline(always)]
    pub fn beside<Larger>(Spot(words): Spot) -> Spot {
        const { assert!(Records::<Larger>::WORDS.is_multiple_of(Self::WORDS)) };
        Spot(words / (Records::<Larger>::WORDS / Self::WORDS) as u32)
    }

    #[inline(always)]
    fn words_before(&self, Spot(words): Spot) -> usize {
        debug_assert!((words as usize).is_multiple_of(Self::WORDS));
        debug_assert!(words as usize / Self::WORDS < self.0.len());
        words as usize
    }
}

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

impl<T: Clone + Default> Table<T> {
    /// Adds records until so many spots are `wanted` among the `vacant`.
    #[cold]
    pub fn grow(&mut self, vacant: &mut Vec<Spot>, wanted: usize) {
        let (first, end) = (self.0.len(), self.0.len() + wanted - vacant.len());
        assert!(end <= Records::<T>::MOST_SPOTS, "there are too many packets at once");
        self.0.resize(end, T::default());
        vacant.extend((first..end).map(Records::<T>::spot));
    }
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

/// Asks for a record, which is at most a line long, to be brought into the cache, without waiting for it.
#[inline(always)]
pub(crate) fn hint<T>(_record: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction, which reads nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let first = std::ptr::from_ref(_record).cast::<i8>();
        _mm_prefetch::<_MM_HINT_T0>(first);
        if size_of::<T>() > align_of::<T>() {
            _mm_prefetch::<_MM_HINT_T0>(first.wrapping_add(size_of::<T>() - 1));
        }
    }
}

impl<T> FromIterator<T> for Table<T> {
    fn from_iter<I: IntoIterator<Item = T>>(records: I) -> Self {
        Self(records.into_iter().collect())
    }
}

/// Appends the items that pass a test whose outcome a processor cannot predict. Every item is
/// written, and only the length depends on the test, so there is no branch to mispredict.
/// The list has them once the picker is dropped.
pub(crate) struct Picker<'a, T> {
    list: &'a mut Vec<T>,
    /// A pointer and not an index, because the inner loops are short of registers.
    next: *mut T,
}

impl<T> Drop for Picker<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `next` is in the list's buffer, and every place before it has been written.
        unsafe { self.list.set_len(self.next.offset_from_unsigned(self.list.as_ptr())) };
    }
}

impl<'a, T: Copy> Picker<'a, T> {
    /// One that will be shown at most `count` items.
    #[inline(always)]
    pub fn new(list: &'a mut Vec<T>, count: usize) -> Self {
        list.reserve(count);
        // SAFETY: the length is within the buffer.
        Self { next: unsafe { list.as_mut_ptr().add(list.len()) }, list }
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.keep_if(true, item);
    }

    #[inline(always)]
    pub fn keep_if(&mut self, keep: bool, item: T) {
        let end = self.list.as_ptr().wrapping_add(self.list.capacity());
        debug_assert!(self.next.cast_const() < end, "a picker was shown too many items");
        // SAFETY: `new` has made room for every item that is shown.
        unsafe {
            self.next.write(item);
            self.next = self.next.add(keep.into());
        }
    }
}

/// Takes the last `count` items off a list.
#[inline(always)]
pub(crate) fn pop_many<T: Copy>(list: &mut Vec<T>, count: usize) -> &[T] {
    let first = list.len().checked_sub(count).expect("the list has so many");
    // SAFETY: the items stay where they are for as long as the list is borrowed.
    unsafe {
        list.set_len(first);
        std::slice::from_raw_parts(list.as_ptr().add(first), count)
    }
}

/// Appends an item if it is to be kept, without a branch.
#[inline(always)]
pub(crate) fn push_if<T: Copy>(list: &mut Vec<T>, keep: bool, item: T) {
    let before = list.len();
    list.push(item);
    // SAFETY: the list has one more item than before.
    unsafe { list.set_len(before + usize::from(keep)) };
}

/// Appends to `list` the items that pass a test, without a branch.
#[inline(always)]
pub(crate) fn pick<T: Copy>(list: &mut Vec<T>, items: &[T], keep: impl Fn(&T) -> bool) {
    let mut picker = Picker::new(list, items.len());
    items.iter().for_each(|item| picker.keep_if(keep(item), *item));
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
    let mut passing = Picker::new(passing, list.len());
    retain(list, |item| {
        let passes = passes(&item);
        passing.keep_if(passes, item);
        !passes
    });
}

/// Appends each item to the second list if it passes a test and else to the first, without a branch.
#[inline(always)]
pub(crate) fn split<T: Copy>(
    items: impl ExactSizeIterator<Item = T>,
    [failing, passing]: [&mut Vec<T>; 2],
    mut passes: impl FnMut(T) -> bool,
) {
    let mut failing = Picker::new(failing, items.len());
    let mut passing = Picker::new(passing, items.len());
    for item in items {
        let passes = passes(item);
        failing.keep_if(!passes, item);
        passing.keep_if(passes, item);
    }
}
