//! Things that fall due in later cycles.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::vec::Drain;

use crate::table::{Table, prefetch};
use crate::units::Cycle;

/// The most usual cycles that a wheel covers.
pub(crate) const MOST_WHEEL_CYCLES: Cycle = 4094;

/// A timing wheel for the near future, with a heap behind it for the rest.
///
/// Items of one cycle come out in the order in which they went in. The owner must take every
/// cycle that has items, in rising order.
#[derive(Debug, Clone)]
pub(crate) struct Calendar<T> {
    slots: Table<Vec<T>>,
    /// One less than their number, which is a power of two.
    last_slot: Cycle,
    /// The wheel holds the cycles from this one on.
    now: Cycle,
    far: BinaryHeap<Reverse<Far<T>>>,
    /// When the first of those is due.
    first_far: Cycle,
    far_count: u64,
    going_far: Vec<T>,
}

impl<T> Calendar<T> {
    const MOST_SLOTS: Cycle = MOST_WHEEL_CYCLES + 2;
    /// Where most items are beyond any wheel, a short one is quicker to search.
    const FEW_SLOTS: Cycle = 64;

    /// A calendar that is quickest for items due at most `usual_cycles` ahead.
    pub fn new(usual_cycles: Cycle) -> Self {
        // One more slot serves the pushes that come before a cycle's take.
        let slots = Some(usual_cycles + 2)
            .filter(|&slots| slots <= Self::MOST_SLOTS)
            .map_or(Self::FEW_SLOTS, Cycle::next_power_of_two);
        Self {
            slots: (0..slots).map(|_| Vec::new()).collect(),
            last_slot: slots - 1,
            now: 0,
            far: BinaryHeap::new(),
            first_far: Cycle::MAX,
            far_count: 0,
            going_far: Vec::new(),
        }
    }

    #[inline]
    fn slot_of(&self, cycle: Cycle) -> u32 {
        (cycle & self.last_slot) as u32
    }

    #[inline]
    fn is_near(&self, due: Cycle) -> bool {
        due - self.now <= self.last_slot
    }

    #[inline(always)]
    pub fn push(&mut self, due: Cycle, item: T) {
        if self.is_near(due) {
            let slot = self.slot_of(due);
            self.slots[slot].push(item);
        } else {
            self.push_far(due, item);
        }
    }

    /// The items of a cycle that is known to be on the wheel.
    #[inline(always)]
    pub fn on_wheel(&mut self, due: Cycle) -> &mut Vec<T> {
        debug_assert!(self.is_near(due));
        let slot = self.slot_of(due);
        &mut self.slots[slot]
    }

    /// Those of two such cycles.
    #[inline(always)]
    pub fn two_on_wheel(&mut self, cycles: [Cycle; 2]) -> [&mut Vec<T>; 2] {
        let slots = cycles.map(|due| self.slot_of(due) as usize);
        self.slots.0.get_disjoint_mut(slots).expect("the cycles differ")
    }

    /// As [`due`](Self::due), where nothing is ever beyond the wheel.
    #[inline(always)]
    pub fn turn_to(&mut self, now: Cycle) -> &mut Vec<T> {
        debug_assert!(self.far.is_empty());
        self.now = now;
        self.on_wheel(now)
    }

    /// Pushes each item at its own cycle, which is quicker than one by one.
    #[inline(always)]
    pub fn push_all(&mut self, mut items: impl Iterator<Item = (Cycle, T)>) {
        loop {
            let (slots, now, last_slot) = (&mut *self.slots, self.now, self.last_slot);
            let far = items.try_for_each(|(due, item)| match due - now <= last_slot {
                true => {
                    slots[(due & last_slot) as u32].push(item);
                    Ok(())
                }
                false => Err((due, item)),
            });
            let Err((due, item)) = far else { return };
            self.push_far(due, item);
        }
    }

    /// The same where all are known to be on the wheel.
    #[inline(always)]
    pub fn push_all_near(&mut self, items: impl Iterator<Item = (Cycle, T)>) {
        let (slots, now, last_slot) = (&mut *self.slots, self.now, self.last_slot);
        for (due, item) in items {
            debug_assert!(due - now <= last_slot);
            slots[(due & last_slot) as u32].push(item);
        }
    }

    /// The items of a cycle, unless it is beyond the wheel.
    #[inline(always)]
    pub fn near(&mut self, due: Cycle) -> Option<&mut Vec<T>> {
        let slot = self.slot_of(due);
        self.is_near(due).then(|| &mut self.slots[slot])
    }

    /// Lets `add` append items that are due in one cycle.
    #[inline(always)]
    pub fn extend(&mut self, due: Cycle, add: impl FnOnce(&mut Vec<T>)) {
        let (is_near, slot) = (self.is_near(due), self.slot_of(due));
        add(if is_near { &mut self.slots[slot] } else { &mut self.going_far });
        if !is_near {
            self.send_spare(due);
        }
    }

    #[cold]
    fn send_spare(&mut self, due: Cycle) {
        let mut items = std::mem::take(&mut self.going_far);
        self.send_far(due, &mut items);
        self.going_far = items;
    }

    #[cold]
    fn send_far(&mut self, due: Cycle, items: &mut Vec<T>) {
        items.drain(..).for_each(|item| self.push_far(due, item));
    }

    /// Moves all of `items` in.
    #[inline(always)]
    pub fn append(&mut self, due: Cycle, items: &mut Vec<T>) {
        match self.near(due) {
            Some(slot) => move_all(items, slot),
            None => self.send_far(due, items),
        }
    }

    #[cold]
    fn push_far(&mut self, due: Cycle, item: T) {
        (self.far_count, self.first_far) = (self.far_count + 1, self.first_far.min(due));
        self.far.push(Reverse(Far { order: (due, self.far_count), item }));
    }

    /// Moves on to a cycle before which nothing is due.
    #[inline(always)]
    pub fn skip_to(&mut self, now: Cycle) {
        self.now = now;
    }

    /// Removes the items that are due in cycle `now`.
    #[inline]
    pub fn take(&mut self, now: Cycle) -> Drain<'_, T> {
        self.due(now).drain(..)
    }

    /// The same items, left where they are.
    #[inline(always)]
    pub fn due(&mut self, now: Cycle) -> &mut Vec<T> {
        self.now = now;
        if self.first_far <= now {
            self.fetch_far();
        }
        let slot = self.slot_of(now);
        &mut self.slots[slot]
    }

    /// As [`take`](Self::take), appending to `items`.
    #[inline]
    pub fn move_into(&mut self, now: Cycle, items: &mut Vec<T>) {
        move_all(self.due(now), items);
    }

    /// Appends the items of the cycles after the last that was taken, up to `last`.
    #[inline]
    pub fn move_through(&mut self, last: Cycle, items: &mut Vec<T>) {
        if last == self.now + 1 {
            return self.move_into(last, items);
        }
        while let due = self.next_due(last + 1)
            && due <= last
        {
            self.move_into(due, items);
        }
        self.now = last;
    }

    #[cold]
    fn fetch_far(&mut self) {
        let slot = self.slot_of(self.now);
        let near_count = self.slots[slot].len();
        while let Some((_, item)) = self.pop_far(self.now) {
            self.slots[slot].push(item);
        }
        // The far items went in before any near one.
        self.slots[slot].rotate_left(near_count);
    }

    /// Removes the first item beyond the wheel, if it is due by cycle `last`.
    #[inline]
    fn pop_far(&mut self, last: Cycle) -> Option<(Cycle, T)> {
        let Reverse(far) = (self.first_far <= last).then(|| self.far.pop())??;
        self.first_far = self.far.peek().map_or(Cycle::MAX, |Reverse(far)| far.order.0);
        Some((far.order.0, far.item))
    }

    /// The first cycle in which something is due, or `limit` if that is sooner.
    pub fn next_due(&self, limit: Cycle) -> Cycle {
        let limit = self.first_far.min(limit);
        (self.now..limit.min(self.now + self.slots.0.len() as Cycle))
            .find(|&cycle| !self.slots[self.slot_of(cycle)].is_empty())
            .unwrap_or(limit)
    }

    /// Lets `edit` change the items of some `cycles` that are at most the usual cycles after `now`.
    /// Nothing may be due before `now`, and the edited cycles' items may lose their order.
    #[inline]
    pub fn edit(
        &mut self,
        now: Cycle,
        cycles: Range<Cycle>,
        mut edit: impl FnMut(Cycle, &mut Vec<T>),
    ) {
        self.now = now;
        while let Some((due, item)) = self.pop_far(cycles.end - 1) {
            self.on_wheel(due).push(item);
        }
        for cycle in cycles {
            debug_assert!(self.is_near(cycle));
            let slot = self.slot_of(cycle);
            edit(cycle, &mut self.slots[slot]);
        }
    }

    pub fn prefetch(&self) {
        self.slots.0.iter().for_each(|items| prefetch(items));
    }

    /// Everything that is still to come, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.dated().map(|(_, item)| item)
    }

    /// The same, each with the cycle in which it is due.
    pub fn dated(&self) -> impl Iterator<Item = (Cycle, &T)> {
        let near = (self.now..self.now + self.slots.0.len() as Cycle)
            .flat_map(|due| self.slots[self.slot_of(due)].iter().map(move |item| (due, item)));
        near.chain(self.far.iter().map(|Reverse(far)| (far.order.0, &far.item)))
    }
}

/// Appends one list to another, without copying if that is empty.
#[inline(always)]
pub(crate) fn move_all<T>(from: &mut Vec<T>, to: &mut Vec<T>) {
    if to.is_empty() {
        std::mem::swap(from, to);
    } else if !from.is_empty() {
        to.append(from);
    }
}

/// An item beyond the wheel, ordered by its due cycle and then by arrival.
#[derive(Debug, Clone)]
struct Far<T> {
    order: (Cycle, u64),
    item: T,
}

impl<T> Ord for Far<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.order.cmp(&other.order)
    }
}

impl<T> PartialOrd for Far<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Far<T> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl<T> Eq for Far<T> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_and_far_items_keep_their_order() {
        let mut calendar = Calendar::new(3);
        calendar.push(100, 'a');
        calendar.push(100, 'b');
        calendar.push(2, 'x');
        assert_eq!(calendar.next_due(Cycle::MAX), 2);
        assert_eq!(calendar.take(2).collect::<String>(), "x");
        assert_eq!(calendar.next_due(50), 50);
        assert_eq!(calendar.take(99).len(), 0);
        calendar.push(100, 'c');
        assert_eq!(calendar.take(100).collect::<String>(), "abc");
        assert_eq!(calendar.next_due(Cycle::MAX), Cycle::MAX);
    }
}
