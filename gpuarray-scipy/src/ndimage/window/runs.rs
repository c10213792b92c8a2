//! Sums and extremes of runs of neighbouring taps, in time that grows as the logarithm of a run.
//!
//! Each *level* has the totals of a few neighbours of the level below, and a run takes from each
//! level as many taps as that digit of its length. Nothing is subtracted, so a NaN or a huge
//! element spoils only the windows that have it.

use gpuarray_core::internal::BinaryOp;
use gpuarray_core::{Array, DType, Result, checked};

use super::{Argument, Fold, Padded, Term, part};

/// So many taps are quicker to fold than another level is to store.
const FEW_TAPS: usize = 32;

struct Run {
    start: Vec<usize>,
    /// In taps of the present level.
    length: usize,
}

impl Padded<'_> {
    /// The total, in `dtype`, of all of a window that has one span.
    pub fn fold_line(&self, join: BinaryOp, dtype: DType) -> Result<Array> {
        let (span, mut total) = (self.window.spans[0], None);
        for stretch in span.stretches(self.shape[span.axis]) {
            let mut start = vec![0; self.shape.len()];
            start[span.axis] = stretch.start;
            let mut fold = Fold { term: Term::Element, join, dtype };
            let taps = self.taps_of(vec![Run { start, length: stretch.length }], fold)?;
            let factor = (join == BinaryOp::Add && stretch.repeats > 1).then_some(stretch.repeats);
            fold.term = factor.map_or(Term::Element, |_| Term::Product);
            let factor = || factor.map(|repeats| Argument::Number(repeats as f64));
            let term = |k: usize| {
                Ok([Argument::Array(taps[k].view())].into_iter().chain(factor()).collect())
            };
            total = Some(self.fold(fold, total, taps.len(), &term)?);
        }
        Ok(total.expect("a window has a tap"))
    }

    /// The total of these `taps`, of which there is one at least.
    pub fn fold_taps(&self, taps: &[usize], join: BinaryOp) -> Result<Array> {
        let Some(axis) = self.window.spans.last().map(|span| span.axis) else {
            return checked::astype(&self.array, self.array.dtype());
        };
        let (mut runs, mut next) = (Vec::<Run>::new(), Vec::new());
        for start in taps.iter().map(|&tap| self.start(tap)) {
            match runs.last_mut() {
                Some(run) if start == next => run.length += 1,
                _ => runs.push(Run { start: start.clone(), length: 1 }),
            }
            next = start;
            next[axis] += 1;
        }
        let fold = Fold { term: Term::Element, join, dtype: self.array.dtype() };
        let taps = self.taps_of(runs, fold)?;
        self.fold(fold, None, taps.len(), &|k| Ok(vec![Argument::Array(taps[k].view())]))
    }

    /// Views of the levels, whose total is that of the `runs` along the window's last span.
    fn taps_of(&self, mut runs: Vec<Run>, fold: Fold) -> Result<Vec<Array>> {
        let axis = self.window.spans[self.window.spans.len() - 1].axis;
        // Many runs share each level, so they do better with more levels and smaller digits.
        let base = if runs.len() == 1 { 16 } else { 4 };
        let (mut level, mut step, mut taps) = (self.array.view(), 1, Vec::new());
        loop {
            let is_last = runs.iter().map(|run| run.length).sum::<usize>() <= FEW_TAPS
                || runs.iter().all(|run| run.length < base);
            for run in &mut runs {
                for _ in 0..if is_last { run.length } else { run.length % base } {
                    taps.push(part(&level, &run.start, &self.shape)?);
                    run.start[axis] += step;
                }
                run.length /= base;
            }
            if is_last {
                return Ok(taps);
            }
            let mut shape = level.shape().to_vec();
            shape[axis] -= (base - 1) * step;
            level = fold.run(None, base, &|k| {
                let mut start = vec![0; shape.len()];
                start[axis] = k * step;
                Ok(vec![Argument::Array(part(&level, &start, &shape)?)])
            })?;
            level.eval()?;
            step *= base;
        }
    }
}
