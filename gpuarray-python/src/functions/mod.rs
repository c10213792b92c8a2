//! One function for each operation of the core. All their arguments are required.

/// Declares functions whose bodies give a `Result` of a `Returned`, and `register`, which adds them
/// to the module. They run through `released`, unless another function of `gil` is named first.
/// One that casts an argument says `casting(what, to)`, and then warns as NumPy does.
macro_rules! functions {
    ($name:ident($($first:tt)*) $($rest:tt)*) => {
        functions!(released: $name($($first)*) $($rest)*);
    };
    ($run:ident: $(
        $name:ident($($argument:ident: $type:ty),*) $(casting($from:ident, $to:ident))? => $body:expr;
    )*) => {
        $(
            #[pyo3::pyfunction]
            #[allow(clippy::too_many_arguments, reason = "they are those of NumPy's function")]
            fn $name<'py>(
                py: pyo3::Python<'py>,
                $($argument: $type),*
            ) -> pyo3::PyResult<pyo3::Bound<'py, pyo3::PyAny>> {
                $($crate::convert::warn_of_cast(py, &$from, &$to)?;)?
                $crate::convert::Returned::into_python($crate::$run(py, move || $body)?, py)
            }
        )*

        pub fn register(module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
            use pyo3::types::PyModuleMethods;
            $(
                module.add_function(pyo3::wrap_pyfunction!($name, module)?)?;
                let arguments = [$((stringify!($argument), stringify!($type))),*];
                let result = $crate::functions::result_name(|($($argument,)*): ($($type,)*)| $body);
                $crate::functions::describe(module, stringify!($name), &arguments, result)?;
            )*
            Ok(())
        }
    };
}

mod calculus;
mod creation;
mod dht;
mod elementwise;
mod factorisations;
mod fft;
mod linalg;
pub mod random;
mod reductions;
mod scipy;
mod selection;
mod sorting;
mod statistics;
mod structure;
mod ufuncs;
mod uncounted;

use pyo3::prelude::*;

fn result_name<A, R>(_: impl FnOnce(A) -> gpuarray::Result<R>) -> &'static str {
    std::any::type_name::<R>()
}

/// Adds a function's Rust types to `SIGNATURES`, from which its Python stub is generated.
fn describe(
    module: &Bound<PyModule>,
    name: &str,
    arguments: &[(&str, &str)],
    result: &str,
) -> PyResult<()> {
    module.getattr("SIGNATURES")?.set_item(name, (arguments, result))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("SIGNATURES", pyo3::types::PyDict::new(module.py()))?;
    calculus::register(module)?;
    creation::register(module)?;
    dht::register(module)?;
    module.add_class::<dht::Dht>()?;
    elementwise::register(module)?;
    factorisations::register(module)?;
    fft::register(module)?;
    linalg::register(module)?;
    module.add_class::<random::Generator>()?;
    reductions::register(module)?;
    scipy::register(module)?;
    selection::register(module)?;
    sorting::register(module)?;
    statistics::register(module)?;
    structure::register(module)?;
    ufuncs::register(module)?;
    uncounted::register(module)
}
