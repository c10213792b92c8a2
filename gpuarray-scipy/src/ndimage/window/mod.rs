//! Reduces the window round each element of an image. Every filter is made of this.
//!
//! The core's template takes the weighted sums of floats over all but the smallest windows. For the
//! rest the image is padded, and each *tap* of the window is a shifted view of that. A formula takes
//! the taps as its arguments, so a small window fuses with the padding and the work on both sides.

mod fold;
mod runs;
mod select;
mod span;

pub(super) use fold::{Argument, Fold, Term};
use gpuarray_core::internal::{Omitted, Sliding};
use gpuarray_core::{Array, DType, Index, Kind, Result, Scalar};
pub(super) use span::Span;

/// The most elements of a window whose taps are listed one by one.
pub(super) const MOST_TAPS: usize = 1 << 24;
/// Up to so many taps are as quick as views, which also fuse with other filters.
const FEW_TAPS: usize = 5;
/// The most taps that one pass folds.
const TAPS_IN_A_PASS: usize = 64;

/// A box round each element. Its taps are numbered in C order of the spans.
#[derive(Clone)]
pub(super) struct Window {
    pub spans: Vec<Span>,
    /// What a constant mode puts beyond the edges.
    pub cval: f64,
}

impl Window {
    /// The number of taps, if they are few enough to list.
    pub fn count(&self) -> Result<usize> {
        let sizes: Vec<_> = self.spans.iter().map(|span| span.size).collect();
        match sizes.iter().fold(1, |count: usize, &size| count.saturating_mul(size)) {
            count @ ..=MOST_TAPS => Ok(count),
            _ => bail!(
                Value,
                "a window of {sizes:?} has over {MOST_TAPS} elements; use a smaller one"
            ),
        }
    }

    /// The mirror image about the element itself.
    pub fn reflected(mut self) -> Self {
        self.spans.iter_mut().for_each(|span| span.before = span.size - 1 - span.before);
        self
    }

    /// A window for each axis along which this one has some length.
    pub fn lines(&self) -> Vec<Self> {
        let long = self.spans.iter().filter(|span| span.size > 1);
        long.map(|&span| Self { spans: vec![span], cval: self.cval }).collect()
    }

    pub fn reads_cval(&self) -> bool {
        self.spans.iter().any(|span| span.size > 1 && span.mode.is_constant())
    }

    /// The sums of the window times its `weights`, in the float `dtype`, if the core's template suits
    /// them. The weights have an axis for each span.
    pub fn slide(
        &self,
        image: &Array,
        weights: impl FnOnce() -> Result<Array>,
        omitted: Omitted,
        dtype: DType,
    ) -> Result<Option<Array>> {
        let long = || self.spans.iter().filter(|span| span.size > 1);
        let Some(mode) = long().next().map(|span| span.mode) else { return Ok(None) };
        let suits = |span: &Span| span.mode == mode && span.fits(image.shape()[span.axis]);
        if self.count()? <= FEW_TAPS || long().count() > 2 || !long().all(suits) {
            return Ok(None);
        }
        let (mut window, mut before) = (vec![1; image.ndim()], vec![0; image.ndim()]);
        long().for_each(|span| (window[span.axis], before[span.axis]) = (span.size, span.before));
        let mut order = Vec::from_iter(0..self.spans.len());
        order.sort_by_key(|&at| self.spans[at].axis);
        let weights = &weights()?.permute_dims(order)?.reshape(window)?;
        let (before, shape, beyond) = (&before[..], image.shape(), mode.padding(self.cval.into()));
        Sliding { weights, before, shape, beyond, omitted, dtype }.over(image)
    }

    /// `image` must not be empty. The constant is [`wrapped`] to its dtype.
    pub fn over(&self, image: &Array) -> Result<Padded<'_>> {
        let (mut array, mut left) = (image.view(), self.spans.clone());
        left.retain(|span| span.size > 1);
        while let Some(mode) = left.first().map(|span| span.mode) {
            let mut widths = vec![(0, 0); image.ndim()];
            for span in left.iter().filter(|span| span.mode == mode) {
                widths[span.axis] = span.widths(image.shape()[span.axis]);
            }
            array = array.pad(&widths, mode.padding(wrapped(self.cval, image.dtype())))?;
            left.retain(|span| span.mode != mode);
        }
        Ok(Padded { window: self, array, shape: image.shape().to_vec() })
    }
}

/// An image with the borders that a window reads.
pub(super) struct Padded<'w> {
    window: &'w Window,
    array: Array,
    /// The image's own.
    shape: Vec<usize>,
}

impl Padded<'_> {
    /// The coordinates at which the view of a tap starts.
    fn start(&self, mut tap: usize) -> Vec<usize> {
        let mut start = vec![0; self.shape.len()];
        for span in self.window.spans.iter().rev() {
            start[span.axis] = span.start(tap % span.size, self.shape[span.axis]);
            tap /= span.size;
        }
        start
    }

    /// What this tap of each element's window has.
    pub fn tap(&self, tap: usize) -> Result<Array> {
        part(&self.array, &self.start(tap), &self.shape)
    }

    /// Stores the padded image if so many `taps` are more than a kernel should pad for itself.
    fn prepare_for(&self, taps: usize) -> Result<()> {
        if taps > TAPS_IN_A_PASS { self.array.eval() } else { Ok(()) }
    }
}

/// `number` as C would cast it to `dtype`: an integer is rounded towards zero, and wraps.
pub(super) fn wrapped(number: f64, dtype: DType) -> Scalar {
    let (whole, spare) = (number as i128, 128 - 8 * dtype.itemsize());
    match dtype.kind() {
        Kind::Bool => Scalar::Int((whole as u8 != 0).into()),
        Kind::Unsigned => Scalar::Int(((whole as u128) << spare >> spare) as i128),
        Kind::Signed => Scalar::Int(whole << spare >> spare),
        _ => number.into(),
    }
}

/// A view of the box with this `start` and `shape`.
pub(super) fn part(array: &Array, start: &[usize], shape: &[usize]) -> Result<Array> {
    let slice = |(&start, &extent): (&usize, &usize)| {
        Index::slice(Some(start as isize), Some((start + extent) as isize), 1)
    };
    array.index(Vec::from_iter(start.iter().zip(shape).map(slice)))
}
