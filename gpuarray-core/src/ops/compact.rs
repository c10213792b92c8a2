//! Packs together the elements that a mask chooses.

use crate::array::{Array, Parts, run_task};
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Layout, Order};
use crate::task::{Compact, Operand, Task};

/// The cache holds a line for each element of a shorter row until the next row needs it.
const LONG_ROW: usize = 64;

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
        let mask = turned_if_crosswise(&mask.cast(DType::Bool)?)?;
        let chunks = mask.size().div_ceil(Compact::CHUNK);
        let counts = mask.device().allocate(Layout::contiguous(&[chunks], Order::C), DType::I64)?;
        run_task(&[&mask], &[], &[&counts], |Parts { load, values, targets, .. }| {
            let load = load.finish(values.to_vec());
            Task::Compact(Compact::new(mask.shape(), load, buffer(&targets[0]), None))
        })?;
        let totals = if chunks > 1 { counts.cumulative_sum(0)? } else { counts };
        let count = match chunks.checked_sub(1) {
            Some(last) => totals.with_layout(Layout::from_axes([], last)).elements::<i64>()?[0],
            None => 0,
        };
        Ok(Self { mask, totals, count: count as usize })
    }

    /// The chosen elements of `array`, which has the mask's shape.
    pub fn of(&self, array: &Array) -> Result<Array> {
        let layout = Layout::contiguous(&[self.count], Order::C);
        let packed = self.mask.device().allocate(layout, array.dtype())?;
        if self.count > 0 {
            let array = turned_if_crosswise(array)?;
            run_task(&[&self.mask, &array], &[&self.totals], &[&packed], |parts| {
                let load = parts.load.finish(parts.values.to_vec());
                let (totals, packed) = (buffer(&parts.sources[0]), buffer(&parts.targets[0]));
                Task::Compact(Compact::new(array.shape(), load, totals, Some(packed)))
            })?;
        }
        Ok(packed)
    }
}

/// A view of `array`, or a C-ordered copy if C order would take a cache line for each element.
fn turned_if_crosswise(array: &Array) -> Result<Array> {
    let layout = array.layout().squeezed();
    let is_crosswise = layout.axes().next_back().is_some_and(|(extent, last)| {
        extent >= LONG_ROW && layout.strides.iter().any(|s| (1..last.abs()).contains(&s.abs()))
    });
    if !is_crosswise || array.size() <= Compact::CHUNK {
        return Ok(array.view());
    }
    let turned = array.try_copy(Order::C)?;
    turned.eval()?;
    Ok(turned)
}

fn buffer(operand: &Operand) -> usize {
    operand.buffer.expect("sources and targets are in memory")
}
