//! Tells a queue that grows without bound from one that wanders.

/// A quantity that was 0 in cycle 0, sampled at equal steps ever since.
#[derive(Debug, Clone)]
pub(crate) struct Trace {
    samples: Vec<f64>,
}

impl Trace {
    /// One that can be judged has from this many steps to twice as many.
    pub const LEAST_STEPS: usize = 32;

    pub fn new() -> Self {
        Self { samples: vec![0.0] }
    }

    /// Adds a sample. Returns whether every other one was dropped, which doubles the step.
    pub fn push(&mut self, sample: f64) -> bool {
        self.samples.push(sample);
        let is_full = self.samples.len() > 2 * Self::LEAST_STEPS;
        if is_full {
            self.samples = self.samples.iter().copied().step_by(2).collect();
        }
        is_full
    }

    pub fn latest(&self) -> f64 {
        self.samples[self.samples.len() - 1]
    }

    /// How far the quantity has risen, in standard deviations of a random walk with steps like its
    /// own. That is what a queue does at exactly its capacity, so the score falls with time below
    /// capacity and rises above it.
    ///
    /// The score is 0 unless the second half of the run brought a third of the rise. Steady growth
    /// brings half; many queues that are settling together rise smoothly too, but as the square
    /// root of time at most, which brings 29%.
    pub fn growth_score(&self) -> f64 {
        let (steps, rise) = (self.samples.len() - 1, self.latest());
        if steps < Self::LEAST_STEPS || rise - self.samples[steps / 2] <= rise / 3.0 {
            return 0.0;
        }
        let drift = rise / steps as f64;
        let deviations = self.samples.windows(2).map(|pair| (pair[1] - pair[0] - drift).powi(2));
        rise / deviations.sum::<f64>().sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(at: impl Fn(f64) -> f64) -> f64 {
        let mut trace = Trace::new();
        (1..60).for_each(|step| assert!(!trace.push(at(step.into()))));
        trace.growth_score()
    }

    #[test]
    fn only_steady_growth_scores() {
        assert!(score(|time| 10.0 * time + 5.0 * time.sin()) > 10.0);
        assert_eq!(score(f64::sqrt), 0.0);
        assert!(score(|time| if time > 57.0 { 1000.0 } else { 1.0 }) < 2.0);
    }
}
