//! Elements that lie in the host's memory as bytes: reading, converting and ordering them.

use super::{DType, Native, Scalar};
use crate::error::{Result, bail};
use crate::with_element;

/// Elements are widened so many at a time, which stay in the cache.
const BLOCK: usize = 512;

/// What a conversion does with a value that the new dtype lacks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Conversion {
    /// It is an error.
    Lossless,
    /// It changes, as in `astype`.
    Cast,
}

impl DType {
    /// The elements that `bytes` hold.
    pub(crate) fn scalars(self, bytes: &[u8]) -> impl Iterator<Item = Scalar> {
        bytes.chunks(BLOCK * self.itemsize()).flat_map(move |block| self.widen(block))
    }

    /// Going through `Scalar` takes a loop for each dtype, and not one for each pair.
    fn widen(self, bytes: &[u8]) -> Vec<Scalar> {
        with_element!(self, T => {
            let read = |bytes| T::from_stored(bytemuck::pod_read_unaligned(bytes)).into();
            bytes.chunks_exact(size_of::<T>()).map(read).collect()
        })
    }

    /// Fills `target` with the elements of `source` as `to`. A lossless conversion checks integers;
    /// the caller has checked that `to` holds any other value.
    pub(crate) fn convert(
        self,
        source: &[u8],
        to: DType,
        target: &mut [u8],
        conversion: Conversion,
    ) -> Result<()> {
        let targets = target.chunks_mut(BLOCK * to.itemsize());
        for (source, target) in source.chunks(BLOCK * self.itemsize()).zip(targets) {
            let values = self.widen(source);
            with_element!(to, T => {
                for (slot, value) in target.chunks_exact_mut(size_of::<T>()).zip(&values) {
                    slot.copy_from_slice(T::as_bytes(&[value.cast::<T>()]));
                }
            });
            if conversion == Conversion::Lossless && self.is_integer() {
                check_integers(&values, &to.widen(target), to)?;
            }
        }
        Ok(())
    }

    /// Turns the host's byte order into little-endian, or back.
    pub(crate) fn swap_if_big_endian(self, bytes: &mut [u8]) {
        if cfg!(target_endian = "big") {
            bytes.chunks_exact_mut(self.real_part().itemsize()).for_each(<[u8]>::reverse);
        }
    }
}

fn check_integers(before: &[Scalar], after: &[Scalar], to: DType) -> Result<()> {
    for (&before, &after) in before.iter().zip(after) {
        let after = match after {
            Scalar::Bool(value) => value.into(),
            Scalar::Int(value) => value,
            Scalar::Float(value) => value as i128,
            Scalar::Complex(value) => value.re as i128,
        };
        if before != Scalar::Int(after) {
            bail!(Overflow, "{to} cannot hold the element {before}");
        }
    }
    Ok(())
}
