//! Packs together the elements that a mask chooses.

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::graph::{Count, Pack, is_crosswise};
use crate::layout::{Layout, Order};

/// # Indexing: positions
impl Array {
    /// The i64 coordinates of the nonzero elements in C order, one array for each axis, like
    /// `numpy.nonzero`. It waits for the device, to learn how many there are.
    ///
    /// # Errors
    /// If the array is 0-d.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[0, 7, 0, 8, 0, 9])?.reshape((2, 3))?;
    /// let found = a.nonzero()?;
    /// assert_eq!(found[0].to_vec::<i64>()?, [0, 1, 1]);
    /// assert_eq!(found[1].to_vec::<i64>()?, [1, 0, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("argwhere", "flatnonzero"))]
    pub fn nonzero(&self) -> Result<Vec<Array>> {
        self.coordinates_of_nonzero().during("nonzero")
    }

    fn coordinates_of_nonzero(&self) -> Result<Vec<Array>> {
        if self.ndim() == 0 {
            bail!(Value, "a 0-d array has no coordinates; give it an axis with `reshape(1)`");
        }
        let chosen = Chosen::by(self)?;
        let along = |axis| chosen.of(&self.device().coordinates(self.shape(), axis)?);
        (0..self.ndim()).map(along).collect()
    }

    /// The elements where `mask`, of the same shape, is nonzero, in C order along one axis.
    pub(crate) fn compress(&self, mask: &Array) -> Result<Array> {
        mask.check_on(self.device())?;
        Chosen::by(mask)?.of(self)
    }
}

/// A mask that has been counted, to compress any number of arrays after one wait for the device.
pub(crate) struct Chosen {
    /// A deferred copy, so that no other thread can make it disagree with the counts.
    mask: Array,
    /// How many elements are chosen up to the end of each chunk.
    totals: Array,
    count: usize,
}

impl Chosen {
    pub fn by(mask: &Array) -> Result<Self> {
        let mask = contiguous_if_crosswise(&mask.cast(DType::Bool)?)?;
        let totals = Count::of(mask.shape()).defer(&[&mask], &[])?.remove(0);
        totals.eval()?;
        let count = match totals.size().checked_sub(1) {
            Some(last) => totals.with_layout(Layout::from_axes([], last)).elements::<i64>()?[0],
            None => 0,
        };
        Ok(Self { mask, totals, count: count as usize })
    }

    /// The chosen elements of `array`, which has the mask's shape.
    pub fn of(&self, array: &Array) -> Result<Array> {
        if self.count == 0 {
            return array.device().empty(0, array.dtype());
        }
        let (array, pack) =
            (contiguous_if_crosswise(array)?, Pack::of(array.shape(), array.dtype(), self.count));
        Ok(pack.defer(&[&self.mask, &array], &[&self.totals])?.remove(0))
    }
}

fn contiguous_if_crosswise(array: &Array) -> Result<Array> {
    if !is_crosswise(array.layout()) {
        return Ok(array.view());
    }
    let contiguous = array.try_copy(Order::C)?;
    contiguous.eval()?;
    Ok(contiguous)
}
