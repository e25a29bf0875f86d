//! Switch traversal: the winners' flits move, and what follows from that is listed.

use super::connection::Connection;
use super::lanes::Counts;
use super::packets::Handle;
use crate::link::wires::Moves;
use crate::table::{Picker, Records, Spot, Table, partition};

/// What moved in one cycle.
#[derive(Debug, Default)]
pub(crate) struct Traversal {
    pub moves: Moves,
    /// The packets whose next router should now hear of them: their head has just been sent or, in
    /// store-and-forward, their tail.
    pub announcing: Vec<Handle>,
    /// The connections whose tails have just moved.
    pub finished: Vec<Connection>,
    /// Those of one group, while they are still in it.
    finishing: Vec<Spot>,
}

impl Traversal {
    /// Moves one flit of each winner.
    #[inline(never)]
    pub(super) fn fill(
        &mut self,
        winners: impl ExactSizeIterator<Item = Spot>,
        connections: &mut Records<Connection>,
        counts: &mut Records<Counts>,
        mut move_pointers: impl FnMut(&Connection),
    ) {
        let Self { moves, announcing, finishing, .. } = self;
        finishing.clear();
        let lists = [&mut moves.to, &mut moves.from];
        let count = winners.len();
        Picker::fill([announcing, finishing], count, |[announcing, finishing]| {
            Picker::fill(lists, count, |[to, from]| {
                for spot in winners {
                    let connection = &mut connections[spot];
                    move_pointers(connection);
                    from.push(connection.from.lane);
                    to.push(connection.to.lane);
                    counts[connection.to.lane].credits -= 1;
                    let next_flit = connection.next_flit.wrapping_add(1);
                    connection.next_flit = next_flit;
                    finishing.keep_if(next_flit == connection.end_flit, spot);
                    announcing.keep_if(next_flit == connection.announcing_flit, connection.packet);
                }
            });
        });
    }

    /// Takes the connections that have just finished out of the group that was filled from. With output
    /// speed-up, two can finish at one node, and must stay `in_order`.
    #[inline(always)]
    pub(super) fn collect_finished(&mut self, connections: &mut Table<Connection>, in_order: bool) {
        let Self { finishing, finished, .. } = self;
        if 2 * finishing.len() > connections.0.len() && !in_order {
            return take_finished(&mut connections.0, finished);
        }
        let records = &**connections;
        finished.extend(finishing.iter().map(|&spot| records[spot]));
        for &spot in &*finishing {
            // Only a live connection may fill a hole, or a later spot would miss its own.
            while connections.0.pop_if(|last| last.is_finished()).is_some() {}
            if spot < Records::<Connection>::spot(connections.0.len()) {
                connections[spot] = connections.0[connections.0.len() - 1];
                connections.0.pop();
            }
        }
    }
}

/// With very short packets most connections finish, and one pass over them all is quickest.
#[inline(never)]
fn take_finished(connections: &mut Vec<Connection>, finished: &mut Vec<Connection>) {
    partition(connections, finished, Connection::is_finished);
}
