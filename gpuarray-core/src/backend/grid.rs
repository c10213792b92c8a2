//! The threads of a launch.

use super::DeviceInfo;
use crate::error::{Result, bail};
use crate::layout::Tuple;

/// Groups of threads along up to three axes, and the dynamic local memory that each group gets.
///
/// ```
/// let grid = gpuarray::kernel::Grid::new([40, 30], [16, 16]).with_local_bytes(1024);
/// assert_eq!((grid.groups(), grid.group_shape()), ([40, 30, 1], [16, 16, 1]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    groups: [usize; 3],
    group_shape: [usize; 3],
    local_bytes: usize,
}

impl Grid {
    /// So many groups along each axis, each of `group_shape` threads. Axis 0 is CUDA's `x`.
    pub fn new<const AXES: usize>(groups: [usize; AXES], group_shape: [usize; AXES]) -> Self {
        const { assert!(matches!(AXES, 1..=3), "a grid has one to three axes") };
        let padded = |given: [usize; AXES]| [0, 1, 2].map(|axis| *given.get(axis).unwrap_or(&1));
        Self { groups: padded(groups), group_shape: padded(group_shape), local_bytes: 0 }
    }

    /// The same, with so many bytes for the array that `GA_DECL_SHARED_BODY` declares.
    #[must_use]
    pub fn with_local_bytes(self, local_bytes: usize) -> Self {
        Self { local_bytes, ..self }
    }

    /// The groups along each axis: `GDIM_0` to `GDIM_2`.
    pub fn groups(&self) -> [usize; 3] {
        self.groups
    }

    /// The threads along each axis of a group: `LDIM_0` to `LDIM_2`.
    pub fn group_shape(&self) -> [usize; 3] {
        self.group_shape
    }

    /// The bytes of dynamic local memory for each group.
    pub fn local_bytes(&self) -> usize {
        self.local_bytes
    }

    /// Checks that `device` can launch this, for a kernel with `static_bytes` of local memory.
    pub(crate) fn check(&self, device: &DeviceInfo, static_bytes: usize) -> Result<()> {
        let DeviceInfo { id, max_groups, max_group_shape, max_group_size, local_memory, .. } =
            device;
        let exceeds = |given: [usize; 3], most: &[usize; 3]| (0..3).any(|k| given[k] > most[k]);
        let (groups, shape) = (Tuple(&self.groups), Tuple(&self.group_shape));
        if self.group_shape.contains(&0) {
            bail!(Value, "a group of {shape} has no threads");
        } else if exceeds(self.group_shape, max_group_shape) {
            bail!(
                Value,
                "a group of {shape} exceeds the limit on {id}, {}",
                Tuple(max_group_shape)
            );
        } else if self.group_shape.iter().product::<usize>() > *max_group_size {
            bail!(Value, "a group of {shape} exceeds the limit on {id}, {max_group_size} threads");
        } else if exceeds(self.groups, max_groups) {
            bail!(Value, "{groups} groups exceed the limit on {id}, {}", Tuple(max_groups));
        } else if self.local_bytes.saturating_add(static_bytes) > *local_memory {
            bail!(
                Value,
                "{} bytes of local memory and the kernel's own {static_bytes} exceed the limit on \
                 {id}, {local_memory}",
                self.local_bytes
            );
        }
        Ok(())
    }
}
