//! The mail between tiles, from the end of the round that posts it until the next begins.

use super::border::{Border, Mail};
use crate::link::lane::LaneId;
use crate::units::Cycle;

/// A tile may finish a round before its neighbour has begun that one, so even and odd rounds have
/// boxes of their own.
#[derive(Debug)]
struct Mailbox {
    /// By neighbour.
    mail: Vec<[Mail; 2]>,
    /// If there is any, when the first of it falls due.
    due: [Option<Cycle>; 2],
}

#[derive(Debug)]
pub(super) struct Post {
    /// By tile.
    boxes: Vec<Mailbox>,
}

impl Post {
    pub fn new<'a>(borders: impl Iterator<Item = &'a Border>) -> Self {
        let mailbox = |border: &Border| Mailbox {
            mail: border.neighbours.iter().map(|it| [it.inbox.clone(), it.inbox.clone()]).collect(),
            due: [None; 2],
        };
        Self { boxes: borders.map(mailbox).collect() }
    }

    /// Takes what a tile has posted in round `number`, which ended in cycle `posted`.
    #[inline(always)]
    pub fn send(&mut self, border: &mut Border, number: usize, posted: Cycle) {
        for neighbour in &mut border.neighbours {
            if let Some(due) = neighbour.outbox.first_due(posted) {
                let mailbox = &mut self.boxes[neighbour.region as usize];
                std::mem::swap(
                    &mut neighbour.outbox,
                    &mut mailbox.mail[neighbour.place][number % 2],
                );
                let first_due = &mut mailbox.due[number % 2];
                *first_due = Some(first_due.map_or(due, |it| it.min(due)));
            }
        }
    }

    /// Fills a tile's inboxes for round `number`. If there is any mail, returns when it falls due.
    #[inline(always)]
    pub fn collect(&mut self, tile: usize, border: &mut Border, number: usize) -> Option<Cycle> {
        let (mailbox, before) = (&mut self.boxes[tile], (number + 1) % 2);
        let due = mailbox.due[before].take()?;
        for (neighbour, mail) in border.neighbours.iter_mut().zip(&mut mailbox.mail) {
            std::mem::swap(&mut neighbour.inbox, &mut mail[before]);
        }
        Some(due)
    }

    pub fn next_due(&self, limit: Cycle) -> Cycle {
        self.boxes.iter().flat_map(|mailbox| mailbox.due).flatten().fold(limit, Cycle::min)
    }

    /// The credits that wait for a tile.
    pub fn credits(&self, tile: usize) -> impl Iterator<Item = LaneId> {
        self.boxes[tile].mail.iter().flatten().flat_map(Mail::credits)
    }
}
