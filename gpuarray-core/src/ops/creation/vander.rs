//! Matrices of powers.

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Order, Tuple};
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::grid::Grid;

/// # Matrices and ranges: Vandermonde
impl Array {
    /// The Vandermonde matrix of a vector, like `numpy.vander`: a row of `columns` powers of each
    /// element. They fall to the 0th, or rise from it if `increasing`.
    ///
    /// As in NumPy, the dtype is promoted with i64.
    ///
    /// # Errors
    /// If the array is not a vector, or the matrix would be too large to address.
    ///
    /// ```
    /// let x = gpuarray::device("cpu")?.from_slice(&[2, 3])?;
    /// assert_eq!(x.vander(3, false)?.to_vec::<i64>()?, [4, 2, 1, 9, 3, 1]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn vander(&self, columns: usize, increasing: bool) -> Result<Array> {
        self.rows_of_powers(columns, increasing).during("vander")
    }

    fn rows_of_powers(&self, columns: usize, increasing: bool) -> Result<Array> {
        let &[rows] = self.shape() else {
            bail!(Shape, "shape {} is not that of a vector", Tuple(self.shape()));
        };
        let (dtype, highest) = (self.promoted(DType::I64), columns.saturating_sub(1));
        let grid = Grid::new(self.device(), &[rows, columns], dtype, &[])?.in_order(Order::C);
        let column = grid.coordinate(1)?;
        let exponent = if increasing { column } else { f::subtract(highest, column)? };
        let has_bit = |bit: u32| f::bitwise_and(&exponent, 1usize << bit);
        // Squaring is exact wherever the power can be, which a device's `pow` need not be.
        let mut square = grid.spread(&self.expand_dims(1)?, dtype)?;
        let mut powers = select(&has_bit(0)?, &square, 1)?;
        for bit in 1..usize::BITS - highest.leading_zeros() {
            square = f::multiply(&square, &square)?;
            powers = select(&has_bit(bit)?, f::multiply(&powers, &square)?, &powers)?;
        }
        Ok(powers)
    }
}
