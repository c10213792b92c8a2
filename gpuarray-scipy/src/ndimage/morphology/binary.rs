//! Morphology of images of bools. Any element that is not zero is true.

use gpuarray_core::checked::{astype, logical_not, not_equal, select};
use gpuarray_core::internal::During;
use gpuarray_core::{Array, Axes, DType, Kind, Result};

use super::flood::{connectivity, flooded};
use crate::ndimage::filters::Extreme::{self, Dilation, Least};
use crate::ndimage::filters::extreme_filter;
use crate::ndimage::{FilterOptions, Footprint, Mode, generate_binary_structure};

/// After at most so many steps, the host looks whether the image still changes.
const STEPS_BETWEEN_LOOKS: usize = 64;

/// The structuring element, repeats, mask and border of binary morphology. The defaults are SciPy's.
#[derive(Clone, Debug)]
pub struct BinaryOptions<'a> {
    structure: Option<Footprint>,
    /// 0 is for as long as anything changes.
    iterations: usize,
    mask: Option<&'a Array>,
    filter: FilterOptions,
}

impl Default for BinaryOptions<'_> {
    fn default() -> Self {
        let filter = FilterOptions::default().mode(Mode::Constant);
        Self { structure: None, iterations: 1, mask: None, filter }
    }
}

impl<'a> BinaryOptions<'a> {
    /// The structuring element. The default has an element and its two neighbours along each axis.
    pub fn structure(self, structure: impl Into<Footprint>) -> Self {
        Self { structure: Some(structure.into()), ..self }
    }

    /// How often to erode or dilate. The default is once, and 0 is until nothing changes. That, or
    /// more than 65 times, waits for the device.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// Only elements at which this is true may change. It has the image's shape.
    pub fn mask(self, mask: &'a Array) -> Self {
        Self { mask: Some(mask), ..self }
    }

    /// What lies beyond the edges. The default is false.
    pub fn border(self, border: bool) -> Self {
        Self { filter: self.filter.cval(border), ..self }
    }

    /// As [`FilterOptions::origins`].
    pub fn origins(self, origins: &[isize]) -> Self {
        Self { filter: self.filter.origins(origins), ..self }
    }

    /// As [`FilterOptions::axes`].
    pub fn axes(self, axes: impl Into<Axes>) -> Self {
        Self { filter: self.filter.axes(axes), ..self }
    }
}

/// True where the structure fits within what is true, like `scipy.ndimage.binary_erosion`.
///
/// # Errors
/// If the image is complex, an option does not fit it, or it is to go on until nothing changes and
/// comes back to an earlier state.
///
/// ```
/// use gpuarray::scipy::ndimage::{BinaryOptions, binary_dilation, binary_erosion};
/// let line = gpuarray::device("cpu")?.from_slice(&[0, 1, 1, 1, 0, 0])?;
/// let options = BinaryOptions::default();
/// assert_eq!(binary_erosion(&line, &options)?.to_vec_as::<u8>()?, [0, 0, 1, 0, 0, 0]);
/// assert_eq!(binary_dilation(&line, &options)?.to_vec_as::<u8>()?, [1, 1, 1, 1, 1, 0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn binary_erosion(image: &Array, options: &BinaryOptions) -> Result<Array> {
    repeated(image, options, Least).during("binary_erosion")
}

/// True under the structure round each true element, like `scipy.ndimage.binary_dilation`.
pub fn binary_dilation(image: &Array, options: &BinaryOptions) -> Result<Array> {
    repeated(image, options, Dilation).during("binary_dilation")
}

/// The erosions and then the dilations, which removes small objects.
pub fn binary_opening(image: &Array, options: &BinaryOptions) -> Result<Array> {
    let eroded = repeated(image, options, Least);
    eroded.and_then(|it| repeated(&it, options, Dilation)).during("binary_opening")
}

/// The dilations and then the erosions, which closes small gaps.
pub fn binary_closing(image: &Array, options: &BinaryOptions) -> Result<Array> {
    let dilated = repeated(image, options, Dilation);
    dilated.and_then(|it| repeated(&it, options, Least)).during("binary_closing")
}

/// Makes true all that cannot be reached from outside by steps of the structure, like
/// `scipy.ndimage.binary_fill_holes`. It uses only the options `structure`, `origins` and `axes`.
///
/// ```
/// use gpuarray::scipy::ndimage::{BinaryOptions, binary_fill_holes};
/// let line = gpuarray::device("cpu")?.from_slice(&[0, 1, 0, 0, 1, 0])?;
/// let filled = binary_fill_holes(&line, &BinaryOptions::default())?;
/// assert_eq!(filled.to_vec_as::<u8>()?, [0, 1, 1, 1, 1, 0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn binary_fill_holes(image: &Array, options: &BinaryOptions) -> Result<Array> {
    let fill = || {
        let background = logical_not(image)?;
        let options = options.clone().iterations(0).border(true).mask(&background);
        logical_not(&repeated(&background.zeros_like()?, &options, Dilation)?)
    };
    fill().during("binary_fill_holes")
}

/// One erosion or dilation.
struct Step<'a> {
    structure: Footprint,
    mask: Option<Array>,
    filter: &'a FilterOptions,
    extreme: Extreme,
}

impl<'a> Step<'a> {
    fn new(image: &Array, options: &'a BinaryOptions, extreme: Extreme) -> Result<Self> {
        let structure = match &options.structure {
            Some(structure) => structure.clone(),
            None => generate_binary_structure(options.filter.axes_of(image)?.len(), 1)?,
        };
        structure.window(image, &options.filter)?;
        if image.dtype().kind() == Kind::Complex {
            bail!(DType, "a complex image is not supported; compare it with 0 first");
        } else if !structure.is_flat() {
            bail!(Value, "a structure with heights is only for grey morphology");
        } else if let Some(mask) = options.mask.filter(|mask| mask.shape() != image.shape()) {
            bail!(
                Shape,
                "the mask has shape {:?}, but the image {:?}",
                mask.shape(),
                image.shape()
            );
        }
        let mask = options.mask.map(truth).transpose()?;
        Ok(Self { structure, mask, filter: &options.filter, extreme })
    }

    fn of(&self, x: &Array) -> Result<Array> {
        let next = match self.structure.is_empty() {
            true => x.full_like(self.extreme == Least)?,
            false => extreme_filter(x, &self.structure, self.filter, self.extreme)?,
        };
        match &self.mask {
            Some(mask) => select(mask, next, x),
            None => Ok(next),
        }
    }
}

fn truth(x: &Array) -> Result<Array> {
    if x.dtype() == DType::Bool { Ok(x.view()) } else { astype(x, DType::Bool) }
}

fn repeated(image: &Array, options: &BinaryOptions, extreme: Extreme) -> Result<Array> {
    let step = Step::new(image, options, extreme)?;
    let mut x = step.of(&truth(image)?)?;
    if options.iterations == 0 {
        return settled(x, &step);
    }
    for done in 1..options.iterations {
        let next = step.of(&x)?;
        if done % STEPS_BETWEEN_LOOKS == 0 && done + 1 < options.iterations && are_equal(&x, &next)?
        {
            break;
        }
        x = next;
    }
    Ok(x)
}

/// Steps until nothing changes. `x` has had a step, so the border and all that lies outside the
/// mask have had their effect.
fn settled(x: Array, step: &Step) -> Result<Array> {
    let window = step.structure.window(&x, step.filter)?;
    let Some(connectivity) = connectivity(&x, &step.structure, &window)? else {
        return settled_step_by_step(x, step);
    };
    let mask = step.mask.as_ref().map_or_else(|| x.ones_like(), |mask| Ok(mask.view()))?;
    match step.extreme {
        Least => logical_not(&flooded(&logical_not(&x)?, &mask, &connectivity)?),
        _ => flooded(&x, &mask, &connectivity),
    }
}

/// Brent's method finds a cycle, in which SciPy would go on for ever.
fn settled_step_by_step(mut x: Array, step: &Step) -> Result<Array> {
    let (mut earlier, mut looks) = (x.view(), 0usize);
    loop {
        looks += 1;
        for _ in 1..(4 * looks).min(STEPS_BETWEEN_LOOKS) {
            x = step.of(&x)?;
        }
        let next = step.of(&x)?;
        if are_equal(&x, &next)? {
            return Ok(next);
        } else if are_equal(&earlier, &next)? {
            bail!(Value, "the image never stops changing; give a number of iterations");
        } else if looks.is_power_of_two() {
            earlier = next.view();
        }
        x = next;
    }
}

fn are_equal(a: &Array, b: &Array) -> Result<bool> {
    Ok(!not_equal(a, b)?.any(..)?.is_true()?)
}
