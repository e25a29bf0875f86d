//! Switch traversal: the winners' flits move, and what follows from that is listed.

use super::connection::Connection;
use super::lanes::Counts;
use super::packets::Handle;
use super::ports::Link;
use crate::link::wires::Moves;
use crate::table::{Picker, Records, Spot, Table, partition, retain};

/// What moved in one cycle.
#[derive(Debug, Default)]
pub(crate) struct Traversal {
    pub moves: Moves,
    /// The packets whose next router should now hear of them: their heads have just been sent, unless
    /// [`announce_tails`](Self::announce_tails) replaces them.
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
                    let is_head = connection.advance(1, counts);
                    finishing.keep_if(connection.is_finished(), spot);
                    announcing.keep_if(is_head, connection.packet);
                }
            });
        });
    }

    /// In store-and-forward a router hears of a packet as its tail is sent, and not its head.
    #[inline(never)]
    pub fn announce_tails(&mut self, links: &Records<Link>) {
        let tails = self.finished.iter().filter(|it| !links[it.to.link].ejects());
        self.announcing.clear();
        self.announcing.extend(tails.map(|it| it.packet));
    }

    /// Takes the connections that have just finished out of the group that was filled from. With output
    /// speed-up, two can finish at one node, and must stay `in_order`.
    #[inline(always)]
    pub(super) fn collect_finished(&mut self, connections: &mut Table<Connection>, in_order: bool) {
        let Self { finishing, finished, .. } = self;
        if finishing.is_empty() {
            return;
        }
        if 2 * finishing.len() > connections.0.len() && !in_order {
            return take_finished(&mut connections.0, finished);
        }
        take_spots(connections, finishing, finished);
    }
}

/// With very short packets most connections finish, and one pass over them all is quickest.
#[inline(never)]
fn take_finished(connections: &mut Vec<Connection>, finished: &mut Vec<Connection>) {
    partition(connections, finished, Connection::is_finished);
}

/// Otherwise the last connections fill the holes, without a branch.
#[inline(never)]
fn take_spots(
    connections: &mut Table<Connection>,
    spots: &mut Vec<Spot>,
    finished: &mut Vec<Connection>,
) {
    let (kept, records) = (connections.0.len() - spots.len(), &mut **connections);
    let (end, count) = (Records::<Connection>::spot(kept), spots.len());
    Picker::fill([finished], count, |[finished]| {
        retain(spots, |spot| {
            finished.push(records[spot]);
            spot < end
        });
    });
    // A finished one is copied too, and then overwritten or cut off.
    spots.push(end);
    let (holes, mut filled) = (Records::of(spots), 0);
    for index in kept..kept + count {
        let last = records[Records::<Connection>::spot(index)];
        records[holes[filled]] = last;
        filled += u32::from(!last.is_finished());
    }
    connections.0.truncate(kept);
}
