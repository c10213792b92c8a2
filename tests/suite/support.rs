//! Devices to test on, and ways to compare arrays.

use std::io::Write;
use std::sync::LazyLock;

use gpuarray::{Array, DType, Device, Result, Scalar, Stats};
use gpuarray_core::internal::Settings;
use gpuarray_core::with_element;
use gpuarray_cpu::Cpu;
use gpuarray_cuda::Cuda;
use gpuarray_opencl::{Address, OpenCl};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Evaluates `$body` with `$backend` bound to a newly opened backend for the device `$id`.
macro_rules! with_backend {
    ($id:expr, $backend:ident => $body:expr) => {
        match $crate::support::open($id) {
            $crate::support::Opened::Cpu($backend) => $body,
            $crate::support::Opened::Cuda($backend) => $body,
            $crate::support::Opened::OpenCl($backend) => $body,
        }
    };
}
pub(crate) use with_backend;

#[allow(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub enum Opened {
    Cpu(Cpu),
    Cuda(Cuda),
    OpenCl(OpenCl),
}

pub fn open(id: &str) -> Opened {
    if let Some(ordinal) = id.strip_prefix("cuda") {
        Opened::Cuda(Cuda::open(ordinal.parse().unwrap()).unwrap())
    } else if let Some((platform, device)) =
        id.strip_prefix("opencl").and_then(|a| a.split_once(':'))
    {
        let address = Address::new(platform.parse().unwrap(), device.parse().unwrap());
        Opened::OpenCl(OpenCl::open(address).unwrap())
    } else {
        Opened::Cpu(Cpu::default())
    }
}

/// The names of the devices under test.
pub fn device_ids() -> &'static [String] {
    static IDS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let found: Vec<Device> = match std::env::var("GPUARRAY_TEST_DEVICES") {
            Ok(names) => names.split(',').map(|name| gpuarray::device(name).unwrap()).collect(),
            Err(_) => {
                gpuarray::devices().into_iter().filter_map(|(_, device)| device.ok()).collect()
            }
        };
        #[allow(clippy::explicit_write, reason = "the test harness would capture `eprintln!`")]
        writeln!(std::io::stderr(), "testing on {found:?}").unwrap();
        found.iter().map(|device| device.info().id.clone()).collect()
    });
    &IDS
}

/// Whether a tool watches for stray accesses, as under `.ci/sanitize` and `.ci/oclgrind`.
pub fn is_sanitized() -> bool {
    std::env::var_os("GPUARRAY_TEST_SANITIZER").is_some()
}

/// No disk cache, so that counts of compiles do not depend on earlier runs. Without one, every device
/// would repeat the known-answer tests.
pub fn settings() -> Settings {
    Settings {
        fuse: true,
        exact_buffers: is_sanitized(),
        cache_dir: None,
        checks_driver: false,
        ..Settings::from_env()
    }
}

/// A device that no other test uses, so that its counters are this test's alone.
pub fn private(id: &str, settings: Settings) -> Device {
    with_backend!(id, backend => Device::with_settings(backend, settings))
}

/// A private CPU device that evaluates each operation at the call.
pub fn unfused_cpu() -> Device {
    private("cpu", Settings { fuse: false, ..settings() })
}

/// A private device that schedules its work as a GPU does.
pub fn like_a_gpu(id: &str) -> Device {
    private(id, Settings { schedules_as_gpu: true, ..settings() })
}

/// A private device for each one under test.
pub fn devices() -> Vec<Device> {
    device_ids().iter().map(|id| private(id, settings())).collect()
}

/// A private device for each one under test but the CPU, on our own templates alone.
pub fn template_devices() -> impl Iterator<Item = Device> {
    let ids = device_ids().iter().filter(|id| *id != "cpu");
    ids.map(|id| private(id, Settings { vendor_libraries: false, ..settings() }))
}

/// The private devices, with each that has vendor libraries a second time without them.
pub fn devices_and_templates() -> Vec<Device> {
    let cuda =
        device_ids().iter().filter(|id| id.starts_with("cuda") && settings().vendor_libraries);
    let templates_only = |id| private(id, Settings { vendor_libraries: false, ..settings() });
    devices().into_iter().chain(cuda.map(|id| templates_only(id))).collect()
}

/// The private devices without the CPU, for tests that compare with it.
pub fn compiling_devices() -> Vec<Device> {
    device_ids().iter().filter(|id| *id != "cpu").map(|id| private(id, settings())).collect()
}

pub fn cpu() -> Device {
    private("cpu", settings())
}

/// A private CPU device that this thread opens only once.
pub fn shared_cpu() -> Device {
    thread_local!(static CPU: Device = cpu());
    CPU.with(|cpu| *cpu)
}

/// Oclgrind compiles in milliseconds, but runs only small arrays in good time.
pub fn is_simulator(device: &Device) -> bool {
    device.info().name.contains("Oclgrind")
}

/// A driver for the processor takes a third of a second over each kernel, so it gets few programs on
/// large arrays, unless `GPUARRAY_TEST_PATIENT` is set.
pub fn is_slow_to_compile(device: &Device) -> bool {
    let is_emulated = device.info().backend == "opencl" && !device.info().is_gpu;
    is_emulated && !is_simulator(device) && std::env::var_os("GPUARRAY_TEST_PATIENT").is_none()
}

/// How much `counter` grows while `work` runs.
pub fn count(device: Device, counter: fn(&Stats) -> u64, work: impl FnOnce() -> Result<()>) -> u64 {
    let before = counter(&device.stats());
    work().unwrap();
    counter(&device.stats()) - before
}

pub fn launches(device: Device, work: impl FnOnce() -> Result<()>) -> u64 {
    count(device, Stats::launches, work)
}

/// The elements in C order, whatever their dtype.
pub fn host(array: &Array) -> Vec<Scalar> {
    with_element!(array.dtype(), T => array.to_vec::<T>().unwrap().into_iter().map(Scalar::from).collect())
}

/// Equal, with any NaN equal to any other and the sign of zero counting.
pub fn identical(a: Scalar, b: Scalar) -> bool {
    let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    match (a, b) {
        (Scalar::Float(a), Scalar::Float(b)) => same(a, b),
        (Scalar::Complex(a), Scalar::Complex(b)) => same(a.re, b.re) && same(a.im, b.im),
        _ => a == b,
    }
}

#[track_caller]
pub fn assert_identical(got: &Array, want: &Array, what: &str) {
    let device = got.device();
    assert_eq!((got.shape(), got.dtype()), (want.shape(), want.dtype()), "{what} on {device}");
    let (got, want) = (host(got), host(want));
    if let Some(i) = (0..got.len()).find(|&i| !identical(got[i], want[i])) {
        panic!("{what} on {device}: element {i} of {} is {}, not {}", got.len(), got[i], want[i]);
    }
}

/// Whole numbers in `-4..=4` with no short period. Their sums are exact in any order, in f32.
pub fn pattern(device: Device, shape: &[usize], dtype: DType, seed: u64) -> Array {
    try_pattern(device, shape, dtype, seed).unwrap()
}

pub fn try_pattern(device: Device, shape: &[usize], dtype: DType, seed: u64) -> Result<Array> {
    let number = |i: u64| {
        let mixed = (i + (seed << 40)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) % 9
    };
    let size: usize = shape.iter().product();
    let values = (0..size as u64).map(|i| number(i) as i8 - 4);
    let array = with_element!(dtype, T => {
        let values: Vec<T> = values.map(gpuarray_core::internal::Native::cast).collect();
        device.from_slice(&values)
    });
    array?.reshape(shape)
}

/// Whether `PROPTEST_CASES` is set, which also makes tests take cases that they would leave out.
pub fn is_long_search() -> bool {
    std::env::var_os("PROPTEST_CASES").is_some()
}

/// Runs `test` on seeded random inputs, and shrinks any that fails. `PROPTEST_CASES` overrides
/// the number of cases, for a longer search.
pub fn for_random<S: Strategy>(cases: u32, seed: u64, inputs: S, test: impl Fn(S::Value)) {
    let cases = if is_long_search() { Config::default().cases } else { cases };
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_time: 10_000,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        test(input);
        Ok(())
    });
    outcome.unwrap();
}
