//! Finds limits under which a task's kernels fit a device.
//!
//! A planner goes by the device's limits, but only the compiled kernel tells what it needs: its
//! registers may allow fewer threads, and the driver may add local memory of its own.

use crate::backend::{DeviceInfo, KernelInfo};
use crate::error::{Result, bail};
use crate::kernels::{Key, Limits, Plan};
use crate::task::Task;

pub(super) struct Fitting {
    limits: Limits,
    /// The last kernel that needed too much local memory, and how much.
    too_large: Option<(&'static str, usize)>,
}

impl Fitting {
    pub fn new(device: &DeviceInfo) -> Self {
        let limits = Limits {
            group_size: device.max_group_size.min(device.max_group_shape[0]),
            local_memory: device.local_memory,
            argument_bytes: device.max_argument_bytes,
            compute_units: device.compute_units,
            is_gpu: device.is_gpu,
            has_warps: device.has_warps,
            groups_may_wait: device.groups_may_wait,
        };
        Self { limits, too_large: None }
    }

    /// A plan under the present limits, unless a template has no groups that small.
    pub fn plan(&self, task: &Task, buffers: usize, device: &DeviceInfo) -> Result<Plan> {
        let (plan, most) = (Plan::new(task, buffers, self.limits), self.limits.group_size);
        let Some(launch) = plan.launches.iter().find(|launch| launch.key.threads > most) else {
            return Ok(plan);
        };
        let DeviceInfo { id, local_memory, .. } = device;
        match self.too_large {
            Some((kernel, bytes)) => bail!(
                Unsupported,
                "the kernel `{kernel}` needs {bytes} bytes of local memory, and {id} has \
                 {local_memory}; use another device"
            ),
            None => bail!(
                Unsupported,
                "the kernel `{}` needs groups of {} threads, and {id} allows it {most}; use another \
                 device",
                launch.key.entry(),
                launch.key.threads
            ),
        }
    }

    /// Whether the device can run the kernel. If not, the next plan has smaller groups.
    pub fn admits(&mut self, key: &Key, kernel: &KernelInfo, device: &DeviceInfo) -> bool {
        if kernel.local_memory > device.local_memory {
            self.too_large = Some((key.entry(), kernel.local_memory));
            self.limits.local_memory /= 2;
        } else if key.threads <= kernel.max_group_size {
            return true;
        }
        self.limits.group_size = kernel.max_group_size.min(key.threads / 2);
        false
    }
}
