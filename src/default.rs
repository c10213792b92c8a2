//! Chooses the default device: the most wanted one that opens and can run NumPy's code.

use std::env;
use std::sync::OnceLock;

use gpuarray_core::internal::DefaultDevice;
use gpuarray_core::{Device, Result};

use crate::devices::{BACKENDS, Class, Listed, device, list, open, refused};

struct Choice {
    device: Device,
    /// Says which better GPUs were passed over, if any.
    warning: Option<String>,
}

static CHOICE: OnceLock<Choice> = OnceLock::new();

inventory::submit!(DefaultDevice(default_device));

/// The device named by `GPUARRAY_DEVICE`. Without it, a CUDA GPU, else a discrete GPU, else an
/// integrated one, else the CPU. A GPU that lacks f64 or does not open is passed over, with one
/// warning through the `log` crate.
///
/// The choice is made once, on the first call that succeeds.
///
/// # Errors
/// [`ErrorKind::Device`](crate::ErrorKind::Device) if the named device cannot be opened. No other
/// is tried in its place.
pub fn default_device() -> Result<Device> {
    if let Some(choice) = CHOICE.get() {
        return Ok(choice.device);
    }
    let choice = match env::var_os("GPUARRAY_DEVICE").filter(|name| !name.is_empty()) {
        Some(name) => device(&name.to_string_lossy())
            .map(|device| Choice { device, warning: None })
            .map_err(|error| refused(format!("GPUARRAY_DEVICE: {error}")))?,
        None => choose(BACKENDS.into_iter().flat_map(candidates), open)?,
    };
    if CHOICE.set(choice).is_ok()
        && let Some(warning) = default_device_warning()
    {
        log::warn!("{warning}");
    }
    default_device()
}

/// What [`default_device`] logged, for the Python module to warn of.
#[doc(hidden)]
pub fn default_device_warning() -> Option<&'static str> {
    CHOICE.get()?.warning.as_deref()
}

/// The backend's devices. A CUDA driver that does not start stands for its GPUs.
fn candidates(backend: &str) -> Vec<Listed> {
    match list(backend) {
        Ok(listed) => listed,
        #[cfg(feature = "cuda")]
        Err(error) if backend == "cuda" && gpuarray_cuda::Cuda::is_installed() => {
            let open = Box::new(|| Err(error));
            vec![Listed { id: "cuda".into(), name: None, class: Class::Cuda, has_f64: true, open }]
        }
        Err(_) => Vec::new(),
    }
}

/// A backend is listed only once those before it have failed, since starting a driver takes time.
fn choose(
    candidates: impl Iterator<Item = Listed>,
    open: fn(Listed) -> Result<Device>,
) -> Result<Choice> {
    let (mut passed_over, mut last_resorts) = (Vec::new(), Vec::new());
    for candidate in candidates {
        let id = candidate.id.clone();
        let called = candidate.name.as_ref().map_or(id.clone(), |name| format!("{id} ({name})"));
        if candidate.class == Class::Emulated {
            last_resorts.push(candidate);
        } else if !candidate.has_f64 {
            passed_over.push(format!(
                "{called} has no f64, which NumPy's code needs; to use it with f32 for the default \
                 dtype, set GPUARRAY_DEVICE={id}"
            ));
            last_resorts.push(candidate);
        } else {
            match open(candidate) {
                Ok(device) => return Ok(Choice::new(device, &passed_over)),
                Err(error) => passed_over.push(format!("{called} cannot be opened: {error}")),
            }
        }
    }
    // Only a build without the cpu backend comes this far.
    last_resorts.sort_by_key(|candidate| !candidate.has_f64);
    match last_resorts.into_iter().find_map(|candidate| open(candidate).ok()) {
        Some(device) if device.info().is_gpu => Ok(Choice { device, warning: None }),
        Some(device) => Ok(Choice::new(device, &passed_over)),
        None if passed_over.is_empty() => {
            Err(refused("no device was found; `gpuarray::devices` gives the reasons".into()))
        }
        None => Err(refused(passed_over.join(". "))),
    }
}

impl Choice {
    fn new(device: Device, passed_over: &[String]) -> Self {
        let warning = (!passed_over.is_empty()).then(|| {
            format!(
                "gpuarray's default device is {device}, because {}. Naming a device in \
                 GPUARRAY_DEVICE ends this warning.",
                passed_over.join(", and ")
            )
        });
        Self { device, warning }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The position of the device that is chosen among `(class, has_f64, opens)`, and the warning.
    fn chosen(machine: &[(Class, bool, bool)]) -> (usize, String) {
        let devices: Vec<_> =
            machine.iter().map(|_| Device::new(gpuarray_cpu::Cpu::default())).collect();
        let listed = machine.iter().zip(devices.clone()).enumerate().map(
            |(n, (&(class, has_f64, opens), device))| Listed {
                id: format!("device{n}"),
                name: None,
                class,
                has_f64,
                open: Box::new(move || opens.then_some(device).ok_or(refused("broken".into()))),
            },
        );
        let choice = choose(listed, |listed| (listed.open)()).unwrap();
        let position = devices.iter().position(|&device| device == choice.device).unwrap();
        (position, choice.warning.unwrap_or_default())
    }

    #[test]
    fn only_a_better_gpu_that_was_passed_over_is_warned_of() {
        use Class::*;
        let cpu = (Cpu, true, true);
        assert_eq!(
            chosen(&[(Cuda, true, true), (IntegratedGpu, false, true), cpu]),
            (0, "".into())
        );
        assert_eq!(chosen(&[(Emulated, true, true), cpu]), (1, "".into()));

        let (position, warning) =
            chosen(&[(Cuda, true, false), (DiscreteGpu, false, true), (IntegratedGpu, true, true)]);
        assert_eq!(position, 2);
        assert!(warning.contains("device0 cannot be opened: broken, and device1 has no f64"));
        assert!(warning.contains("GPUARRAY_DEVICE=device1"), "{warning}");
    }

    #[test]
    fn without_the_cpu_backend_anything_will_do() {
        let lacking = (Class::IntegratedGpu, false, true);
        assert_eq!(chosen(&[lacking, (Class::Emulated, true, true)]).0, 1);
        assert_eq!(chosen(&[lacking]).0, 0);
    }
}
