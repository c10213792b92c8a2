//! Merges several arrays, element by element.

use std::borrow::Borrow;

use crate::array::Array;
use crate::dtype::{DType, result_type};
use crate::error::{During, Result, bail};
use crate::layout::{Dims, Order, broadcast_shapes};
use crate::ops::elementwise::composite::{clip, select};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::IndexMode;
use crate::ops::indexing::grid::Grid;

/// # Rearranging: choosing
impl Array {
    /// For each element, that of the choice whose number this array has there, like `numpy.choose`.
    /// All the arrays broadcast together, and the choices are promoted to one dtype.
    ///
    /// Every choice is read, so for many use [`take_along_axis`](Self::take_along_axis).
    /// [`IndexMode::Raise`] waits for the device, and here it refuses negative numbers too.
    ///
    /// # Errors
    /// If there are no choices, this array is not of integers or `bool`, the shapes do not
    /// broadcast, the devices differ, or a number is out of range under `Raise`.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let choices = [cpu.from_slice(&[1, 2, 3])?, cpu.from_slice(&[10, 20, 30])?];
    /// let chosen = cpu.from_slice(&[1, 0, 7])?.choose(&choices, gpuarray::IndexMode::Clip)?;
    /// assert_eq!(chosen.to_vec::<i32>()?, [10, 2, 30]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn choose(&self, choices: &[impl Borrow<Array>], mode: IndexMode) -> Result<Array> {
        let choices: Vec<_> = choices.iter().map(Borrow::borrow).collect();
        self.chosen(&choices, mode).during("choose")
    }

    fn chosen(&self, choices: &[&Array], mode: IndexMode) -> Result<Array> {
        let Some((last, others)) = choices.split_last() else {
            bail!(Value, "there must be at least one choice");
        };
        if self.dtype().is_inexact() {
            bail!(DType, "an array of {} cannot number choices; `astype` it", self.dtype());
        }
        let shape = choices.iter().try_fold(Dims::from_slice(self.shape()), |shape, choice| {
            choice.check_on(self.device())?;
            broadcast_shapes(&shape, choice.shape())
        })?;
        let dtypes: Vec<_> = choices.iter().map(|choice| choice.dtype()).collect();
        let dtype = self.inferred(result_type(&dtypes)?);
        let grid = Grid::new(self.device(), &shape, dtype, &[])?.in_order(Order::C);
        let wide = self.cast(if self.dtype() == DType::U64 { DType::U64 } else { DType::I64 })?;
        let numbers = match mode {
            IndexMode::Wrap => f::remainder(wide, choices.len())?,
            IndexMode::Clip => clip(&wide, 0, others.len())?,
            IndexMode::Raise => {
                // As unsigned numbers, the negative ones are the greatest.
                let is_bad = f::greater(wide.cast(DType::U64)?, others.len())?;
                if grid.layout().size() > 0 && is_bad.any(..)?.item::<bool>()? {
                    bail!(Value, "a choice's number is outside the range 0 to {}", others.len());
                }
                wide
            }
        };
        let mut chosen = grid.spread(last, dtype)?;
        for (number, choice) in others.iter().enumerate() {
            chosen = select(&f::equal(&numbers, number)?, choice.cast(dtype)?, chosen)?;
        }
        chosen.into_order(Order::C)
    }
}
