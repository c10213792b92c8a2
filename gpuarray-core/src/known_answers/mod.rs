//! Known-answer tests, which catch a driver that compiles a template wrongly.
//!
//! Each is a few operations on small whole numbers, whose results the host works out with plain
//! loops. Any conforming device gets them exactly, or within rounding. `runtime/verdicts.rs` says when they run.

mod answers;
mod batches;
mod elementwise;
mod factorisations;
mod orders;
mod products;
mod totals;

use answers::{Failure, Outcome};

use crate::backend::{Backend, DeviceInfo};
use crate::device::Device;
use crate::engine::Engine;
use crate::error::{During, Result, error};
use crate::kernels::Key;
use crate::runtime::{Executor, KnownAnswerTest, Runtime, Settings};

/// The kernels that a test vouches for.
enum Subject {
    Templates(&'static [&'static str]),
    Kernels(fn(&Key) -> bool),
}

struct Test(&'static str, Subject, fn(Device) -> Outcome);

#[rustfmt::skip]
static TESTS: &[Test] = {
    use Subject::{Kernels, Templates};
    &[
        Test("elementwise", Templates(&["map"]), elementwise::plain),
        Test("conversions", Kernels(elementwise::rounds_and_widens), elementwise::conversions),
        Test("stencils", Templates(&["map_bands"]), elementwise::stencil),
        Test("stencils of bytes", Templates(&["map_unaligned"]), elementwise::stencil_of_bytes),
        Test("transposes", Templates(&["transpose"]), elementwise::transposed),
        Test("raw elementwise", Templates(&["ga_raw_map"]), elementwise::raw),
        Test("batches", Templates(&["batch"]), batches::dependent),
        Test("reductions", Templates(&["reduce"]), totals::long),
        Test("short reductions", Templates(&["reduce_short"]), totals::short),
        Test("broadcast reductions", Templates(&["reduce_tiled"]), totals::of_pairs),
        Test("fused rows", Templates(&["rows"]), totals::within_rows),
        Test("scans", Templates(&["scan"]), totals::running),
        Test("scatter-adds", Templates(&["accumulate"]), totals::scattered),
        Test("segment sums", Templates(&["segment_starts", "segment_sums", "segment_carries"]), totals::of_segments),
        Test("correlations", Templates(&["correlate"]), products::sliding),
        Test("masks", Templates(&["compact"]), orders::masked),
        Test("short sorts", Templates(&["sort_merge"]), orders::short_sorts),
        Test("long sorts", Templates(&["sort_count", "sort_offsets", "sort_pass", "sort_chained"]), orders::long_sort),
        Test("medians", Templates(&["sort_select"]), orders::medians),
        Test("short top-k", Templates(&["top_k_short"]), orders::short_top_k),
        Test("top-k of lines", Templates(&["top_k_line"]), orders::top_k_of_lines),
        Test("long top-k", Templates(&["top_k_maxima", "top_k_split", "top_k_store"]), orders::long_top_k),
        Test("small products", Templates(&["matmul_direct"]), products::small),
        Test("tiled products", Templates(&["matmul_tiled"]), products::tiled),
        Test("Fourier transforms", Templates(&["fft"]), products::fourier),
        Test("LU factors", Templates(&["lu"]), factorisations::lu),
        Test("small systems", Templates(&["solve"]), factorisations::small_system),
        Test("large systems", Templates(&["exchange_rows"]), factorisations::large_system),
        Test("triangular systems", Templates(&["solve_triangular"]), factorisations::triangular),
        Test("Cholesky factors", Templates(&["cholesky"]), factorisations::cholesky),
        Test("QR factors", Templates(&["qr", "form_q"]), factorisations::qr),
        Test("small spectra", Templates(&["eigh"]), factorisations::small_spectrum),
        Test("large spectra", Templates(&["tridiagonal_column", "tridiagonal_rest"]), factorisations::large_spectrum),
        Test("singular values", Templates(&["svd"]), factorisations::svd),
    ]
};

impl KnownAnswerTest for Test {
    fn name(&self) -> &'static str {
        self.0
    }

    fn covers(&self, key: &Key) -> bool {
        match self.1 {
            Subject::Templates(names) => names.contains(&key.entry()),
            Subject::Kernels(is_covered) => is_covered(key),
        }
    }

    fn run(&self, executor: Box<dyn Executor>, info: &DeviceInfo) -> Result<Option<String>> {
        match Device::temporarily(executor, info, self.2) {
            Ok(()) => Ok(None),
            Err(Failure::Wrong(fault)) => Ok(Some(fault)),
            Err(Failure::Error(error)) => Err(error),
        }
    }
}

/// The names of the tests that [`Device::check_answers`] runs. Together they cover every template.
pub fn known_answer_tests() -> impl Iterator<Item = &'static str> {
    TESTS.iter().map(Test::name)
}

/// # Backends and drivers
impl Device {
    /// Makes a device of a backend of your own. For the built-in ones, use `gpuarray::device`.
    pub fn new(backend: impl Backend) -> Self {
        Self::with_settings(backend, Settings::from_env())
    }

    #[doc(hidden)]
    pub fn with_settings(backend: impl Backend, settings: Settings) -> Self {
        let info = backend.info();
        let mut runtime = Runtime::new(backend, info.clone(), settings.clone());
        if settings.checks_driver && !info.driver.is_empty() {
            runtime.require(TESTS.iter().map(|test| test as _));
        }
        let engine = Engine::new(Box::new(runtime), &settings, &info);
        Self::open(info, engine)
    }

    /// Runs one of the [`known_answer_tests`] now, as for a bug report, and replaces its verdict.
    ///
    /// Each also runs by itself, before a driver's first kernel of its kind.
    ///
    /// # Errors
    /// [`ErrorKind::Driver`](crate::ErrorKind::Driver), naming the driver, if an answer is wrong.
    /// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) if the device cannot run the test.
    ///
    /// ```
    /// let device = gpuarray::device("cpu")?;
    /// assert!(gpuarray::known_answer_tests().any(|test| test == "scans"));
    /// device.check_answers("scans")?;
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn check_answers(&self, test: &str) -> Result<()> {
        let found = TESTS.iter().find(|known| known.name() == test);
        let found = found.ok_or_else(|| error!(Value, "there is no test {test:?}"));
        found.and_then(|test| self.lock().executor.check_answers(test)).during("check_answers")
    }
}
