//! Reductions of a selection that need no count: the unchosen elements are replaced by neutral ones.

use super::Selected;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::{Axes, Dims, Order};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::reductions::reduce::{mean_dtype, total_dtype};

/// A reduction that has a result for no elements, as data.
#[derive(Clone, Copy, Debug)]
pub enum Total {
    /// `sum`.
    Sum,
    /// `prod`.
    Prod,
    /// `mean`.
    Mean,
    /// `var`, with its `ddof`.
    Var(f64),
    /// `std`, with its `ddof`.
    Std(f64),
    /// `all`.
    All,
    /// `any`.
    Any,
    /// `count_nonzero`.
    CountNonzero,
}

impl Total {
    /// The result for an ordinary array. `dtype` is NumPy's `dtype=`, for those that take one.
    pub fn of(self, x: &Array, axes: Axes, dtype: Option<DType>) -> Result<Array> {
        let total = || dtype.unwrap_or_else(|| total_dtype(x.dtype()));
        let mean = || dtype.unwrap_or_else(|| mean_dtype(x));
        match self {
            Self::Sum => x.sum_as(axes, total()),
            Self::Prod => x.prod_as(axes, total()),
            Self::Mean => x.mean_as(axes, mean()),
            Self::Var(ddof) => x.var_as(axes, ddof, mean()),
            Self::Std(ddof) => x.std_as(axes, ddof, mean()),
            Self::All => x.all(axes),
            Self::Any => x.any(axes),
            Self::CountNonzero => x.count_nonzero(axes),
        }
    }

    /// Whether it can be masked in this `dtype`. The rest, errors among them, are left to `of`.
    fn can_be_masked(self, dtype: Option<DType>) -> bool {
        match self {
            Self::Mean => dtype.is_none_or(DType::is_inexact),
            // Beyond this, too few elements give infinity, where `nanvar` gives NaN.
            Self::Var(ddof) | Self::Std(ddof) => dtype.is_none() && (0.0..=1.0).contains(&ddof),
            _ => true,
        }
    }

    /// The result for the elements of `x` where `mask`, of the same shape, is true.
    fn masked(self, x: &Array, mask: &Array, axes: Axes, dtype: Option<DType>) -> Result<Array> {
        // A bool is neutral in every dtype, and changes none.
        let filled = |neutral: bool| select(mask, x, neutral);
        match self {
            Self::Sum | Self::Any | Self::CountNonzero => self.of(&filled(false)?, axes, dtype),
            Self::Prod | Self::All => self.of(&filled(true)?, axes, dtype),
            Self::Mean => {
                let dtype = dtype.unwrap_or_else(|| mean_dtype(x));
                let wide = dtype.widened();
                let sum = filled(false)?.into_dtype(dtype)?.sum_as(axes.clone(), wide)?;
                f::divide(sum, mask.sum(axes)?.cast(wide)?)?.into_dtype(dtype)
            }
            Self::Var(ddof) | Self::Std(ddof) => {
                // NaN marks what is unchosen. A chosen one becomes infinity, which also gives NaN.
                let x = select(&f::isnan(x)?, f64::INFINITY, x)?;
                let marked = select(mask, x, f64::NAN)?;
                match self {
                    Self::Var(_) => marked.nanvar(axes, ddof),
                    _ => marked.nanstd(axes, ddof),
                }
            }
        }
    }
}

impl Selected {
    /// [`Total::of`] these elements, if `axes` has the first, whose extent then does not matter.
    pub fn total(&self, total: Total, axes: &Axes, dtype: Option<DType>) -> Result<Option<Array>> {
        let Ok(reduced) = axes.resolve_set(self.ndim()) else { return Ok(None) };
        let has_dtype = dtype.is_none_or(|dtype| self.device().info().check_dtype(dtype).is_ok());
        if !(reduced.contains(0) && has_dtype && total.can_be_masked(dtype)) {
            return Ok(None);
        }
        let Some([values, mask]) = self.whole()? else { return Ok(None) };
        // All of the mask's axes stand for the first.
        let extra = values.ndim() - self.ndim();
        let whole_axes: Dims = (0..values.ndim())
            .filter(|axis| reduced.contains(axis.saturating_sub(extra)))
            .collect();
        let result = total.masked(&values, &mask, whole_axes[..].into(), dtype)?;
        // The packed elements would be in C order, and so would their totals.
        let result = result.into_order(Order::C)?;
        if !axes.are_kept() {
            return Ok(Some(result));
        }
        let extents = values.shape()[extra..].iter().enumerate();
        let kept: Dims = extents.map(|(i, &n)| if reduced.contains(i) { 1 } else { n }).collect();
        result.reshape(&kept[..]).map(Some)
    }
}
