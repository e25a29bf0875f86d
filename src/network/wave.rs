//! Several rounds of all tiles, on any number of threads.
//!
//! A tile may begin a round once it and its neighbours have ended the one before, so no thread waits for
//! more than those. The tile that became ready last goes first. A front then passes over the network, and
//! a tile runs all its rounds while it is still in the last level of the cache.
//!
//! A tile whose neighbours are all a round ahead runs two at once, and is then a round ahead of them. So
//! tiles *leapfrog* like the squares of a chessboard, and come into the nearer caches half as often.

use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::feed::{Feed, Next};
use super::post::Post;
use super::tile::{Round, Tile};
use crate::router::allocator::Allocator;

/// A tile, with the states of its nodes.
struct Job<'a, S> {
    index: usize,
    tile: &'a mut Tile,
    states: &'a mut [S],
    rounds_done: usize,
    /// Those that its neighbours have heard of.
    rounds_told: usize,
}

struct Board<'a, S> {
    /// The last goes first.
    ready: Vec<Job<'a, S>>,
    /// By tile.
    waiting: Vec<Option<Job<'a, S>>>,
    /// By tile, for an even and an odd round, how many of it and its neighbours have ended that.
    ended: Vec<[usize; 2]>,
    running: usize,
    post: &'a mut Post,
}

/// A thread's part in the count of those that are running. It also ends with a panic, which must not
/// leave the others waiting.
struct Shift<'a, 'b, S>(&'a Mutex<Board<'b, S>>);

impl<S> Drop for Shift<'_, '_, S> {
    fn drop(&mut self) {
        lock(self.0).running -= 1;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the `rounds` on as many threads as there are `allocators`. Each tile keeps its own events.
pub(super) fn run<'a, S: Send + 'a>(
    rounds: &[Round],
    tiles: impl Iterator<Item = (&'a mut Tile, &'a mut [S])>,
    (post, feed): (&'a mut Post, &Feed<'_, impl Next<S>>),
    allocators: &mut [Allocator],
) {
    let job = |(index, (tile, states))| Job { index, tile, states, rounds_done: 0, rounds_told: 0 };
    let mut ready: Vec<_> = tiles.enumerate().map(job).collect();
    ready.sort_by_key(|job| Reverse(job.tile.turn));
    let (waiting, ended) = (ready.iter().map(|_| None).collect(), vec![[0; 2]; ready.len()]);
    let board = Mutex::new(Board { ready, waiting, ended, running: 0, post });
    let work = |(thread, allocator): (usize, &mut Allocator)| {
        // A thread that went back to the pool early would fall asleep, and be late for the next wave.
        while work(&board, rounds, feed, (thread, allocator)) {
            std::thread::yield_now();
        }
    };
    match allocators {
        [only] => work((0, only)),
        _ => allocators.par_iter_mut().enumerate().for_each(work),
    }
}

/// Runs jobs until none is ready. Returns whether another thread may yet make one so.
fn work<S>(
    board: &Mutex<Board<'_, S>>,
    rounds: &[Round],
    feed: &Feed<'_, impl Next<S>>,
    (thread, allocator): (usize, &mut Allocator),
) -> bool {
    let mut open = lock(board);
    if open.ready.is_empty() {
        return open.running > 0;
    }
    open.running += 1;
    drop(open);
    let _shift = Shift(board);
    let mut open = lock(board);
    let mut last_tile = None;
    while let Some(mut job) = open.take(thread, rounds[0].is_cold) {
        let (round, Job { index, tile, states, .. }) = (&rounds[job.rounds_done], &mut job);
        if tile.prepare(*index, round, open.post) {
            drop(open);
            let mut events = std::mem::take(&mut tile.events);
            if last_tile.replace(*index) != Some(*index) {
                tile.fetch(round);
            }
            tile.run(round, (states, feed), allocator, &mut events);
            tile.events = events;
            open = lock(board);
            open.post.send(&mut tile.engine.stages.border, round.number, round.cycles.end);
        }
        job.rounds_done += 1;
        open.end_round(job, rounds);
    }
    true
}

impl<'a, S> Board<'a, S> {
    /// The next job for a `thread`. Unless tiles `are_cold`, it prefers those that are in its own cache.
    fn take(&mut self, thread: usize, are_cold: bool) -> Option<Job<'a, S>> {
        let own = self.ready.iter().rposition(|job| are_cold || job.tile.thread == thread);
        let job = self.ready.remove(own.or(self.ready.len().checked_sub(1))?);
        job.tile.thread = thread;
        Some(job)
    }

    /// Tells a tile's neighbours of the rounds that it has ended, and last itself, so that a thread keeps
    /// its tile where it can. They do not hear in the middle of a leap that saves a fetch, or another
    /// thread would start one of them too early for its own.
    fn end_round(&mut self, mut job: Job<'a, S>, rounds: &[Round]) {
        let (own, done, border) = (job.index, job.rounds_done, &job.tile.engine.stages.border);
        let is_leaping = rounds.get(done).is_some_and(|next| next.is_cold)
            && self.ended[own][done % 2] == border.neighbours.len();
        while !is_leaping && job.rounds_told < done.min(rounds.len() - 1) {
            job.rounds_told += 1;
            for neighbour in &border.neighbours {
                self.count_end(neighbour.region as usize, job.rounds_told);
            }
        }
        if done < rounds.len() {
            self.waiting[own] = Some(job);
            self.count_end(own, done);
        }
    }

    /// Counts that a tile or one of its neighbours has `done` so many rounds.
    fn count_end(&mut self, tile: usize, done: usize) {
        let ended = &mut self.ended[tile][done % 2];
        *ended += 1;
        let is_ready = |job: &mut Job<S>| *ended > job.tile.engine.stages.border.neighbours.len();
        if let Some(job) = self.waiting[tile].take_if(is_ready) {
            *ended = 0;
            self.ready.push(job);
        }
    }
}
