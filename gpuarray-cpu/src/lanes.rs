//! Owned space for a value in each lane.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gpuarray_core::internal::Constant;

use crate::memory::with_size;
use crate::simd::{for_lanes, vectorised};

/// A value for each lane, aligned for any dtype.
#[derive(Clone, Default)]
pub(crate) struct Lanes(Vec<u128>);

impl Lanes {
    pub fn filled(value: Constant, count: usize) -> Self {
        let mut lanes = Self::default();
        fill(value.bytes(), lanes.resized(count * value.dtype.itemsize()));
        lanes
    }

    pub fn bytes(&self) -> &[u8] {
        cast_slice(&self.0)
    }

    pub fn elements<T: Pod>(&mut self) -> &mut [T] {
        cast_slice_mut(&mut self.0)
    }

    /// The first `bytes` bytes, growing if there are fewer.
    pub fn resized(&mut self, bytes: usize) -> &mut [u8] {
        if self.0.len() * 16 < bytes {
            self.0.resize(bytes.div_ceil(16), 0);
        }
        &mut self.elements()[..bytes]
    }
}

/// Puts `element` in every lane.
pub(crate) fn fill(element: &[u8], lanes: &mut [u8]) {
    with_size!(element.len(), T => {
        let (element, lanes) = (bytemuck::pod_read_unaligned(element), cast_slice_mut::<u8, T>(lanes));
        vectorised!(for_lanes!(at in lanes => { lanes[at] = element; }));
    });
}
