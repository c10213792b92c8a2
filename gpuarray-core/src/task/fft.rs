//! The Fourier transform task.

use super::Stage;
use super::merge::{MergedAxis, keep_axes, merge_axes};
use crate::dtype::DType;
use crate::layout::Dims;

/// Which way a transform goes. None is scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FftKind {
    Forward,
    Inverse,
    /// Forward from real numbers. Only `n / 2 + 1` bins are kept along the first of the axes.
    FromReal,
    /// Inverse from `n / 2 + 1` bins along the last of the axes, to real numbers.
    ToReal,
}

impl FftKind {
    pub(crate) fn is_inverse(self) -> bool {
        matches!(self, Self::Inverse | Self::ToReal)
    }

    pub(crate) fn is_real(self) -> bool {
        matches!(self, Self::FromReal | Self::ToReal)
    }
}

/// Transforms the results of `load` along some axes, and hands each element to `store`.
///
/// Both stages exchange complex numbers with the template, even where the operands are real.
#[derive(Clone, Debug, PartialEq)]
pub struct Fft {
    pub kind: FftKind,
    /// The complex dtype in which it computes.
    pub dtype: DType,
    /// The shape of the signal, outermost axis in memory first.
    pub signal: Dims,
    /// The shape of its spectrum, which differs only along the axis that a real transform halves.
    pub spectrum: Dims,
    /// In the order in which they are transformed.
    pub axes: Dims,
    pub load: Stage,
    pub store: Stage,
    /// Whether each stage only moves one operand, for a backend's library to take the task. Such
    /// a transform to real numbers has one axis. On a GPU, both operands are dense, and there are
    /// at most three axes, which are the innermost. A halved axis is the innermost of all.
    pub is_for_library: bool,
}

impl Fft {
    /// The same task with its axes in `order`, and those that it does not transform merged.
    pub(crate) fn merged(mut self, order: &[usize]) -> Self {
        let mut merged = Vec::new();
        let is_batch = |axis: &usize| !self.axes.contains(axis);
        for run in order.chunk_by(|a, b| is_batch(a) && is_batch(b)) {
            if is_batch(&run[0]) {
                let operands = self.load.operands().chain(self.store.operands());
                merged.extend(merge_axes(&self.signal, run.into(), operands));
            } else {
                merged.push(MergedAxis { extent: self.signal[run[0]], innermost: run[0] });
            }
        }
        let bins = |axis: &MergedAxis| match is_batch(&axis.innermost) {
            true => axis.extent,
            false => self.spectrum[axis.innermost],
        };
        self.spectrum = merged.iter().map(bins).collect();
        self.signal = merged.iter().map(|axis| axis.extent).collect();
        let place = |&axis: &usize| merged.iter().position(|kept| kept.innermost == axis);
        self.axes = self.axes.iter().filter_map(place).collect();
        let operands = self.load.operands_mut().chain(self.store.operands_mut());
        operands.for_each(|operand| keep_axes(operand, &merged));
        self
    }

    /// The shapes over which `load` and `store` run.
    pub fn shapes(&self) -> (&[usize], &[usize]) {
        match self.kind.is_inverse() {
            false => (&self.signal, &self.spectrum),
            true => (&self.spectrum, &self.signal),
        }
    }

    /// Each axis in turn, with the kind of transform along it. Between two, the data have the
    /// spectrum's shape.
    pub fn steps(&self) -> impl Iterator<Item = (usize, FftKind)> + '_ {
        self.axes.iter().enumerate().map(|(step, &axis)| match self.kind {
            FftKind::FromReal if step > 0 => (axis, FftKind::Forward),
            FftKind::ToReal if step + 1 < self.axes.len() => (axis, FftKind::Inverse),
            kind => (axis, kind),
        })
    }
}
