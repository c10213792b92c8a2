//! Which neighbours of an element count.

use gpuarray_core::internal::During;
use gpuarray_core::{Array, DType, Device, Result};

use super::FilterOptions;
use super::options::for_each_axis;
use super::weights::check_filled;
use crate::ndimage::window::{MOST_TAPS, Window};

/// The neighbours that a filter reads, or a structuring element. It lives on the host.
///
/// A number converts to a box of that size along every axis, and a list gives a size for each.
///
/// ```
/// use gpuarray::scipy::ndimage::{FilterOptions, Footprint, minimum_filter};
/// let line = gpuarray::device("cpu")?.from_slice(&[4, 1, 5, 9, 6])?;
/// let either_side = Footprint::new(vec![true, false, true], &[3])?;
/// let least = minimum_filter(&line, &either_side, &FilterOptions::default())?;
/// assert_eq!(least.to_vec::<i32>()?, [1, 4, 1, 5, 6]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Footprint {
    shape: Vec<usize>,
    /// Without this it is a box, and one size may stand for all.
    mask: Option<Vec<bool>>,
    pub(super) heights: Option<Vec<f64>>,
}

impl Footprint {
    /// The neighbours at which `mask`, in C order, is true.
    ///
    /// # Errors
    /// If `mask` does not fill `shape`.
    pub fn new(mask: Vec<bool>, shape: &[usize]) -> Result<Self> {
        check_filled("Footprint::new", mask.len(), shape)?;
        Ok(Self { shape: shape.to_vec(), mask: Some(mask), heights: None })
    }

    /// The neighbours at which `mask` is not zero. This waits for the device.
    pub fn from_array(mask: &Array) -> Result<Self> {
        Self::new(mask.to_vec_as().during("Footprint::from_array")?, mask.shape())
    }

    /// A structuring element that is not flat, which SciPy calls `structure`. A minimum subtracts
    /// these heights from the neighbours, and a maximum adds them.
    ///
    /// # Errors
    /// Unless there is a height for each place in the footprint's shape.
    pub fn heights(self, heights: Vec<f64>) -> Result<Self> {
        check_filled("Footprint::heights", heights.len(), &self.shape)?;
        let mask = Some(self.mask.unwrap_or_else(|| vec![true; heights.len()]));
        Ok(Self { shape: self.shape, mask, heights: Some(heights) })
    }

    /// The mask as an array of bools.
    pub fn to_array(&self, device: Device) -> Result<Array> {
        match &self.mask {
            Some(mask) => device.from_slice(mask)?.reshape(&self.shape[..]),
            None => device.ones(&self.shape[..], DType::Bool),
        }
    }

    pub(super) fn is_flat_box(&self) -> bool {
        self.heights.is_none() && self.mask.as_ref().is_none_or(|mask| !mask.contains(&false))
    }

    pub(in crate::ndimage) fn is_flat(&self) -> bool {
        self.heights.is_none()
    }

    pub(in crate::ndimage) fn is_empty(&self) -> bool {
        self.mask.as_ref().is_some_and(|mask| !mask.contains(&true))
    }

    pub(in crate::ndimage) fn window(
        &self,
        image: &Array,
        options: &FilterOptions,
    ) -> Result<Window> {
        let count = options.axes_of(image)?.len();
        match self.mask {
            Some(_) => options.window(image, &self.shape),
            None => options.window(image, &for_each_axis("sizes", &self.shape, count)?),
        }
    }

    /// The taps of its `window` that count.
    pub(in crate::ndimage) fn taps(&self, window: &Window) -> Result<Vec<usize>> {
        Ok((0..window.count()?)
            .filter(|&tap| self.mask.as_ref().is_none_or(|it| it[tap]))
            .collect())
    }

    pub(super) fn flipped(&self) -> Self {
        let mut flipped = self.clone();
        flipped.mask.iter_mut().for_each(|mask| mask.reverse());
        flipped.heights.iter_mut().for_each(|heights| heights.reverse());
        flipped
    }
}

impl From<&[usize]> for Footprint {
    fn from(sizes: &[usize]) -> Self {
        Self { shape: sizes.to_vec(), mask: None, heights: None }
    }
}

impl From<usize> for Footprint {
    fn from(size: usize) -> Self {
        [size].into()
    }
}

impl<const N: usize> From<[usize; N]> for Footprint {
    fn from(sizes: [usize; N]) -> Self {
        sizes[..].into()
    }
}

impl From<&Footprint> for Footprint {
    fn from(footprint: &Footprint) -> Self {
        footprint.clone()
    }
}

/// An element and its neighbours that are one step away along at most `connectivity` of `ndim`
/// axes, like `scipy.ndimage.generate_binary_structure`. A connectivity of 0 counts as 1.
///
/// # Errors
/// For more than 15 axes.
pub fn generate_binary_structure(ndim: usize, connectivity: usize) -> Result<Footprint> {
    let most = MOST_TAPS.ilog(3) as usize;
    if ndim > most {
        bail!(Value, "generate_binary_structure: a structure has at most {most} axes, not {ndim}");
    }
    let steps =
        |tap: usize| (0..ndim as u32).filter(|&axis| tap / 3usize.pow(axis) % 3 != 1).count();
    let mask = (0..3usize.pow(ndim as u32)).map(|tap| steps(tap) <= connectivity.max(1));
    Footprint::new(mask.collect(), &vec![3; ndim])
}
