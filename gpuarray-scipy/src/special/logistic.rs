//! The logistic function, its inverse, and products with logarithms.

use gpuarray_core::internal::Formula;

use super::real::Real;

pub fn expit(x: Formula) -> Formula {
    let small = (-x.abs()).exp();
    x.lt(0).select(small, 1) / (small + 1)
}

pub fn logit(p: Formula) -> Formula {
    let is_small = p.lt(0.25);
    let ratio = is_small.select(p, p * 2 - 1) / (-p + 1);
    is_small.select(ratio.ln(), ratio.ln_1p())
}

pub fn xlogy<'b>(x: Formula<'b>, y: Formula<'b>) -> Formula<'b> {
    (x * y.ln()).unless(x.equals(0) & !y.isnan(), 0)
}

pub fn xlog1py<'b>(x: Formula<'b>, y: Formula<'b>) -> Formula<'b> {
    (x * y.ln_1p()).unless(x.equals(0) & !y.isnan(), 0)
}

pub fn entr(x: Formula) -> Formula {
    (-x * x.ln()).unless(x.equals(0), 0).unless(x.lt(0), f64::NEG_INFINITY)
}
