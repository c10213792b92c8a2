//! Differences, interpolation and convolution.

use gpuarray::ConvolveMode;

use crate::convert::{ArrayLike, Number, worded};

worded!(Overlap(ConvolveMode):
    "full" => ConvolveMode::Full, "same" => ConvolveMode::Same, "valid" => ConvolveMode::Valid,
);

functions! {
    diff(x: ArrayLike, order: usize, axis: isize) => x.diff(order, axis);
    interp(x: ArrayLike, xp: ArrayLike, fp: ArrayLike, left: Option<Number>, right: Option<Number>)
        => x.interp(&xp, &fp, left.map(|end| end.0), right.map(|end| end.0));
    convolve(a: ArrayLike, v: ArrayLike, mode: Overlap) => a.convolve(&v, mode.0);
    correlate(a: ArrayLike, v: ArrayLike, mode: Overlap) => a.correlate(&v, mode.0);
}
