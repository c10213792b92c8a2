//! Diagonals and triangles of matrices. Diagonal `k` is the main one for 0, and above it if positive.

use crate::array::{Arg, Array, Call};
use crate::device::Device;
use crate::dtype::{Constant, DType};
use crate::error::{During, Result, bail};
use crate::graph::Op;
use crate::layout::{Shape, Strides, Tuple, memory_order};
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::grid::Grid;
use crate::ops::indexing::offsets::Offsets;

/// Some diagonals, by how they compare with a given one.
#[derive(Clone, Copy)]
enum Band {
    On(isize),
    From(isize),
    UpTo(isize),
}

impl Band {
    /// Whether each element is in the band of its matrix over the axes `rows` and `columns`.
    fn mask(self, grid: &Grid, rows: usize, columns: usize) -> Result<Array> {
        let shape = &grid.layout().shape;
        let step = |axis| isize::from(axis == columns) - isize::from(axis == rows);
        let diagonals = grid.linear(0, &(0..shape.len()).map(step).collect::<Strides>())?;
        let near = |k: isize| k.clamp(-(shape[rows] as isize), shape[columns] as isize);
        match self {
            Self::On(k) => f::equal(diagonals, near(k)),
            Self::From(k) => f::greater_equal(diagonals, near(k)),
            Self::UpTo(k) => f::less_equal(diagonals, near(k)),
        }
    }
}

/// # Making arrays: identities and triangles
impl Device {
    /// A matrix with ones on diagonal `k` and zeros elsewhere, like `numpy.eye`.
    ///
    /// `k` is 0 for the main diagonal, and positive above it. The matrix takes no memory when fused.
    ///
    /// # Errors
    /// If the device lacks `dtype`, or the matrix is larger than any of its buffers.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.eye(2, 3, 1, gpuarray::DType::I32)?;
    /// assert_eq!(a.to_vec::<i32>()?, [0, 1, 0, 0, 0, 1]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias = "identity")]
    pub fn eye(&self, rows: usize, columns: usize, k: isize, dtype: DType) -> Result<Array> {
        self.banded([rows, columns], Band::On(k), dtype).during("eye")
    }

    /// A matrix with ones on and below diagonal `k` and zeros above it, like `numpy.tri`.
    ///
    /// # Errors
    /// As for [`eye`](Self::eye).
    pub fn tri(&self, rows: usize, columns: usize, k: isize, dtype: DType) -> Result<Array> {
        self.banded([rows, columns], Band::UpTo(k), dtype).during("tri")
    }

    fn banded(&self, shape: [usize; 2], band: Band, dtype: DType) -> Result<Array> {
        let grid = Grid::new(*self, &shape, dtype, &[])?;
        self.info().check_fits(grid.layout().size() * dtype.itemsize())?;
        grid.spread(&band.mask(&grid, 0, 1)?, dtype)
    }
}

/// # Matrices and ranges
impl Array {
    /// A copy with zeros below diagonal `k` of each matrix over the last two axes, like
    /// `numpy.triu`. As there, a vector stands for the square matrix that has it in every row.
    ///
    /// # Errors
    /// If the array is 0-d.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?;
    /// assert_eq!(a.triu(0)?.to_vec::<i32>()?, [1, 2, 0, 4]);
    /// a.tril_in_place(-1)?;
    /// assert_eq!(a.to_vec::<i32>()?, [0, 0, 3, 0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn triu(&self, k: isize) -> Result<Array> {
        self.only(Band::From(k)).during("triu")
    }

    /// A copy with zeros above diagonal `k`, like `numpy.tril`. See [`triu`](Self::triu).
    ///
    /// # Errors
    /// If the array is 0-d.
    pub fn tril(&self, k: isize) -> Result<Array> {
        self.only(Band::UpTo(k)).during("tril")
    }

    /// Writes zeros below diagonal `k` of each matrix over the last two axes.
    ///
    /// # Errors
    /// If the array has fewer than two axes or is read-only, or memory runs out.
    pub fn triu_in_place(&self, k: isize) -> Result<()> {
        self.clear(Band::UpTo(k.saturating_sub(1)), Band::From(k)).during("triu_in_place")
    }

    /// Writes zeros above diagonal `k` of each matrix over the last two axes.
    ///
    /// # Errors
    /// As for [`triu_in_place`](Self::triu_in_place).
    pub fn tril_in_place(&self, k: isize) -> Result<()> {
        self.clear(Band::From(k.saturating_add(1)), Band::UpTo(k)).during("tril_in_place")
    }

    /// For a vector, the square matrix that has it on diagonal `k`. For a matrix, a read-only view
    /// of that diagonal. Like `numpy.diag`.
    ///
    /// # Errors
    /// If the array has neither one axis nor two, or the matrix would be too large to address.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[7])?.diag(-1)?;
    /// assert_eq!(a.to_vec::<i32>()?, [0, 0, 7, 0]);
    /// assert_eq!(a.diag(-1)?.to_vec::<i32>()?, [7]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn diag(&self, k: isize) -> Result<Array> {
        match self.ndim() {
            1 => self.on_diagonal(k).during("diag"),
            2 => self.diagonal(k, 0, 1),
            _ => bail!(Shape, "diag: shape {} is not a vector or a matrix", Tuple(self.shape())),
        }
    }

    /// The [`sum`](Self::sum) of each [`diagonal`](Self::diagonal), like `numpy.trace`.
    ///
    /// # Errors
    /// As for [`diagonal`](Self::diagonal).
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?;
    /// assert_eq!(a.trace(0, -2, -1)?.item::<i64>()?, 5);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn trace(&self, k: isize, row_axis: isize, column_axis: isize) -> Result<Array> {
        self.diagonal(k, row_axis, column_axis)
            .and_then(|diagonals| diagonals.sum(-1))
            .during("trace")
    }

    fn only(&self, kept: Band) -> Result<Array> {
        let matrices = match *self.shape() {
            [] => bail!(Shape, "a 0-d array has no triangle"),
            [length] => self.with_layout(
                self.layout().broadcast_to(&Shape::from([length; 2]).resolve(self.dtype())?)?,
            ),
            _ => self.view(),
        };
        // NumPy's mask is one matrix in C order, and has its say in the order of the result.
        let (rows, columns) = (matrices.ndim() - 2, matrices.ndim() - 1);
        let mut of_mask = Strides::from_elem(0, matrices.ndim());
        (of_mask[rows], of_mask[columns]) = (matrices.shape()[columns] as isize, 1);
        let grid = Grid::over(&matrices, matrices.shape())?;
        let grid = grid.in_order_of(&[&of_mask, matrices.strides()]);
        let mask = kept.mask(&grid, rows, columns)?;
        let zero = Constant::cast(0, self.dtype());
        if self.needs_computing() {
            return grid.spread(&matrices, self.dtype())?.or_fill(&mask, zero);
        }
        // A gather leaves the zeroed elements unread.
        matrices.gather(&grid.offsets(matrices.strides())?.or_first(&mask)?)?.or_fill(&mask, zero)
    }

    fn clear(&self, zeroed: Band, kept: Band) -> Result<()> {
        let Some(rows) = self.ndim().checked_sub(2) else {
            bail!(Shape, "shape {} has fewer than two axes", Tuple(self.shape()));
        };
        self.check_writable()?;
        if self.needs_computing() {
            let mask = kept.mask(&Grid::over(self, self.shape())?, rows, rows + 1)?;
            let args =
                [Arg::Array(&mask), Arg::Array(self), Arg::Scalar(Constant::cast(0, self.dtype()))];
            return Call::new(Op::Select, args, self.dtype()).start_write(self)?.finish();
        }
        // A scatter runs in the order of its axes, so they are put in the order of memory.
        let order = memory_order(self.shape(), &[self.strides()]);
        let place = |axis| order.iter().position(|&a| a == axis).expect("each axis has a place");
        let target = self.with_layout(self.layout().permuted(order.iter().copied()));
        let grid = Grid::over(&target, target.shape())?;
        let mask = zeroed.mask(&grid, place(rows), place(rows + 1))?;
        target.scatter_where(&mask, &grid.offsets(target.strides())?, &target.zeros_like()?)
    }

    fn on_diagonal(&self, k: isize) -> Result<Array> {
        let grid = Grid::over(self, &[self.size() + k.unsigned_abs(); 2])?;
        let mask = Band::On(k).mask(&grid, 0, 1)?;
        let position = f::minimum(grid.coordinate(0)?, grid.coordinate(1)?)?;
        let stride = if self.size() > 1 { self.strides()[0] } else { 0 };
        let offsets = Offsets::clamped(&position, self.size())?.times(stride)?;
        let elements = self.gather(&offsets.or_first(&mask)?)?;
        elements.or_fill(&mask, Constant::cast(0, self.dtype()))
    }
}
