//! Shares the jobs of all curves among threads, and takes from a store those that it has.

use std::collections::VecDeque;

use super::job::{Answer, Job, Store};
use super::search::Search;
use super::{Plan, Progress, SweepResult};
use crate::study::footprint;
use crate::study::run::useful_threads;
use crate::{Result, cores};

/// More threads than this would only wait for work.
const MOST_THREADS_PER_SERIES: usize = 64;
const MOST_THREADS: usize = 1024;

/// How a [part](Plan::parts_per_variant) stands. Of its jobs, the one latest in this list decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PartState {
    Done,
    /// It is done, with an error, a deadlock or a wrong answer.
    Failed,
    Missing,
}

/// How a sweep stands.
pub(crate) struct Standing {
    /// By number.
    pub parts: Vec<PartState>,
    /// If no part is missing.
    pub result: Option<SweepResult>,
    /// How many answers the store had.
    pub reused: usize,
}

/// The jobs of a plan. A search chooses its next jobs only when all its last ones are answered, so
/// neither the threads nor what the store holds can change what it finds.
struct Agenda<'a> {
    plan: &'a Plan,
    searches: Vec<Search<'a>>,
    /// Each with the index of its search.
    ready: VecDeque<(usize, Job)>,
    /// For each search, the jobs of its round that have no answer.
    unanswered: Vec<usize>,
    parts: Vec<PartState>,
    done: usize,
    reused: usize,
}

impl<'a> Agenda<'a> {
    fn new(plan: &'a Plan) -> Self {
        let variants = plan.variants.last().map_or(0, |variant| variant.number + 1);
        let mut agenda = Self {
            plan,
            searches: plan.variants.iter().map(|variant| Search::new(plan, variant)).collect(),
            ready: VecDeque::new(),
            unanswered: vec![0; plan.variants.len()],
            parts: vec![PartState::Done; variants * plan.parts_per_variant()],
            done: 0,
            reused: 0,
        };
        (0..plan.variants.len()).for_each(|search| agenda.start_round(search));
        agenda
    }

    fn start_round(&mut self, search: usize) {
        let jobs = self.searches[search].next_round();
        self.unanswered[search] = jobs.len();
        self.ready.extend(jobs.into_iter().map(|job| (search, job)));
    }

    fn mark(&mut self, job: &Job, state: PartState) {
        let part = &mut self.parts[job.part(self.plan)];
        *part = state.max(*part);
    }

    fn accept(&mut self, search: usize, job: Job, answer: Answer) {
        if answer.has_failed() {
            self.mark(&job, PartState::Failed);
        }
        self.searches[search].accept(job, answer);
        self.done += 1;
        self.unanswered[search] -= 1;
        if self.unanswered[search] == 0 {
            self.start_round(search);
        }
    }

    /// The next job of some parts that the store has no answer to.
    fn next_open(
        &mut self,
        store: &dyn Store,
        is_mine: &dyn Fn(usize) -> bool,
    ) -> Result<Option<(usize, Job)>> {
        while let Some((search, job)) = self.ready.pop_front() {
            if !is_mine(job.part(self.plan)) {
                self.mark(&job, PartState::Missing);
            } else if let Some(answer) = store.load(&job)? {
                self.reused += 1;
                self.accept(search, job, answer);
            } else {
                return Ok(Some((search, job)));
            }
        }
        Ok(None)
    }

    /// A guess at the jobs of some parts that are yet to start.
    fn jobs_to_come(&self, is_mine: &dyn Fn(usize) -> bool) -> usize {
        let searches = self.plan.variants.iter().zip(&self.searches);
        let mine = searches.filter(|(it, _)| is_mine(it.number * self.plan.parts_per_variant()));
        self.ready.len() + mine.map(|(_, search)| search.jobs_to_come()).sum::<usize>()
    }

    fn finish(self) -> Standing {
        let curves = || self.searches.into_iter().map(Search::finish).collect();
        let is_whole = !self.parts.contains(&PartState::Missing);
        let result = is_whole.then(|| SweepResult { curves: curves() });
        Standing { parts: self.parts, result, reused: self.reused }
    }
}

/// What a store holds of a plan. Nothing is run.
pub(crate) fn survey(plan: &Plan, store: &dyn Store) -> Result<Standing> {
    let mut agenda = Agenda::new(plan);
    while let Some((_, job)) = agenda.next_open(store, &|_| true)? {
        agenda.mark(&job, PartState::Missing);
    }
    Ok(agenda.finish())
}

/// Runs and saves what a store lacks of some parts. The others count as missing.
pub(crate) fn complete(
    plan: &Plan,
    store: &dyn Store,
    is_mine: &dyn Fn(usize) -> bool,
    threads: usize,
    progress: &mut dyn FnMut(Progress),
) -> Result<Standing> {
    let series = plan.variants.len() * plan.seeds.len().max(1);
    let threads = threads.clamp(1, MOST_THREADS.min(MOST_THREADS_PER_SERIES * series));
    // A job's own parallel loops run on this pool too, so `threads` bounds them.
    let pool = cores::pool(threads)?;
    let scenarios = plan.variants.iter().map(|it| &it.scenario);
    let most_runs = footprint::runs_that_fit(scenarios.map(|it| (&it.network, &*it.workload)));
    let (mut agenda, mut running, mut busy_threads) = (Agenda::new(plan), 0, 0);
    let (sender, answers) = crossbeam_channel::unbounded();
    pool.in_place_scope(|scope| {
        loop {
            while running < most_runs
                && busy_threads < threads
                && let Some((search, job)) = agenda.next_open(store, is_mine)?
            {
                let sender = &sender;
                // With fewer runs than threads, a large network's run takes several.
                let waiting = (1 + agenda.ready.len()).min(most_runs - running);
                let share = ((threads - busy_threads) / waiting).max(1);
                let own_threads = useful_threads(&plan.variants[search].scenario, share);
                running += 1;
                busy_threads += own_threads;
                scope.spawn(move |_| {
                    let variant = &plan.variants[search];
                    let answer = job.run(variant, own_threads);
                    // A run that was cancelled has no answer, not even an error.
                    let saved =
                        variant.scenario.cancel.check().and_then(|()| store.save(&job, &answer));
                    sender
                        .send(saved.map(|()| (search, job, answer, own_threads)))
                        .expect("the receiver outlives the workers");
                });
            }
            if running == 0 {
                return Ok(());
            }
            let expected = agenda.done + running + agenda.jobs_to_come(is_mine);
            progress(Progress { done: agenda.done, expected });
            let (search, job, answer, own_threads) =
                answers.recv().expect("the sender is still here")?;
            running -= 1;
            busy_threads -= own_threads;
            agenda.accept(search, job, answer);
        }
    })?;
    Ok(agenda.finish())
}
