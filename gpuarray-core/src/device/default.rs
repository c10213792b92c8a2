//! The default device, for traits such as `FromIterator` whose methods take no device.
//!
//! Only the `gpuarray` crate knows the backends, so it submits the function that chooses one.

use super::Device;
use crate::error::{Result, bail};

/// The function that gives the default device.
pub struct DefaultDevice(pub fn() -> Result<Device>);

inventory::collect!(DefaultDevice);

pub(crate) fn default_device() -> Result<Device> {
    match inventory::iter::<DefaultDevice>.into_iter().next() {
        Some(DefaultDevice(choose)) => choose(),
        None => bail!(Device, "there is no default device without the `gpuarray` crate"),
    }
}
