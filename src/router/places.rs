//! Where each connection is in its group, so that one that finishes is taken out without a search.

use super::hops::{Hop, HopId};
use crate::table::{Records, Table};

/// By hop. Groups change without telling it, so a place is checked before it is used.
#[derive(Debug, Default)]
pub(super) struct Places(Table<u64>);

impl Places {
    /// Takes the `finished` out of their `group`, in a region that has so many `hops`.
    #[inline(never)]
    pub fn remove(&mut self, finished: &[HopId], group: &mut Vec<HopId>, hops: usize) {
        self.0.0.resize(hops, 0);
        let (places, at) = (&mut *self.0, Records::<u64>::beside::<Hop>);
        // Newcomers are at the end.
        for (place, &id) in group.iter().enumerate().rev() {
            if std::mem::replace(&mut places[at(id)], place as u64) == place as u64 {
                break;
            }
        }
        for &id in finished {
            if group.get(places[at(id)] as usize) != Some(&id) {
                (0..).zip(&*group).for_each(|(place, &id)| places[at(id)] = place);
            }
            let (place, last) = (places[at(id)], group[group.len() - 1]);
            group.swap_remove(place as usize);
            places[at(last)] = place;
        }
    }
}
