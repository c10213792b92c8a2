//! The weights of a correlation.

use gpuarray_core::{Array, DType, Device, Result, checked};

/// Weights on the device, from an `&Array`, or on the host, from a slice or [`Weights::new`].
///
/// Those on the host are a little quicker, and their zeros cost nothing.
#[derive(Debug)]
pub struct Weights(pub(super) Values);

#[derive(Debug)]
pub(super) enum Values {
    Host { values: Vec<f64>, shape: Vec<usize> },
    Device(Array),
}

impl Weights {
    /// Weights of any `shape` on the host, in C order.
    ///
    /// # Errors
    /// If `values` do not fill `shape`.
    pub fn new(values: Vec<f64>, shape: &[usize]) -> Result<Self> {
        check_filled("Weights::new", values.len(), shape)?;
        Ok(Self(Values::Host { values, shape: shape.to_vec() }))
    }

    pub(super) fn shape(&self) -> &[usize] {
        match &self.0 {
            Values::Host { shape, .. } => shape,
            Values::Device(array) => array.shape(),
        }
    }

    /// On the `device`, as f32 or f64.
    pub(super) fn to_array(&self, device: Device, dtype: DType) -> Result<Array> {
        match &self.0 {
            Values::Device(array) => checked::astype(array, dtype),
            Values::Host { values, shape } if dtype == DType::F64 => {
                device.from_slice(values)?.reshape(&shape[..])
            }
            Values::Host { values, shape } => {
                device.from_vec(values.iter().map(|&value| value as f32).collect(), &shape[..])
            }
        }
    }

    pub(super) fn flipped(self) -> Result<Self> {
        Ok(Self(match self.0 {
            Values::Host { values, shape } => {
                Values::Host { values: values.into_iter().rev().collect(), shape }
            }
            Values::Device(array) => Values::Device(array.flip(..)?),
        }))
    }
}

pub(super) fn check_filled(name: &str, count: usize, shape: &[usize]) -> Result<()> {
    if shape.iter().try_fold(1usize, |size, &extent| size.checked_mul(extent)) != Some(count) {
        bail!(Shape, "{name}: {count} elements do not fill the shape {shape:?}");
    }
    Ok(())
}

impl From<&Array> for Weights {
    fn from(array: &Array) -> Self {
        Self(Values::Device(array.view()))
    }
}

impl From<Vec<f64>> for Weights {
    fn from(values: Vec<f64>) -> Self {
        Self(Values::Host { shape: vec![values.len()], values })
    }
}

impl From<&[f64]> for Weights {
    fn from(values: &[f64]) -> Self {
        values.to_vec().into()
    }
}

impl<const N: usize> From<[f64; N]> for Weights {
    fn from(values: [f64; N]) -> Self {
        values.to_vec().into()
    }
}

impl<const ROWS: usize, const COLUMNS: usize> From<[[f64; COLUMNS]; ROWS]> for Weights {
    fn from(rows: [[f64; COLUMNS]; ROWS]) -> Self {
        Self(Values::Host { values: rows.concat(), shape: vec![ROWS, COLUMNS] })
    }
}
