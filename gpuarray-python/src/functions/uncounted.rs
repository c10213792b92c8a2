//! The functions that take a selection without counting it.

use gpuarray::{Array, Axes, DType, Kind, Result, checked};
use gpuarray_core::internal::Moments;
use gpuarray_core::internal::{Operation, Total};
use pyo3::prelude::*;

use crate::array::PyArray;
use crate::contents::Selection;
use crate::convert::{ArrayLike, Flag, Kept, Over, Returned, Term, Type, warn_of_cast};
use crate::released_if_waiting;
use crate::selections::{apply, is_uncounted, uncounted};

type Object<'py> = Bound<'py, PyAny>;

#[pyfunction]
fn astype<'py>(x: &Object<'py>, dtype: Type) -> PyResult<Object<'py>> {
    let py = x.py();
    if let Some(selection) = uncounted(x) {
        warn_of_cast(py, &Type(selection.dtype), &dtype)?;
        return apply(Operation::Cast(dtype.0), [x])?.into_python(py);
    }
    let x = ArrayLike::on(x, None)?;
    warn_of_cast(py, &x, &dtype)?;
    released_if_waiting(py, || checked::astype(&x, dtype.0).map(Kept))?.into_python(py)
}

#[pyfunction]
fn select<'py>(condition: &Object<'py>, a: &Object<'py>, b: &Object<'py>) -> PyResult<Object<'py>> {
    of_three(Operation::Select, [condition, a, b])
}

#[pyfunction]
fn clip<'py>(x: &Object<'py>, min: &Object<'py>, max: &Object<'py>) -> PyResult<Object<'py>> {
    of_three(Operation::Clip, [x, min, max])
}

fn of_three<'py>(operation: Operation, objects: [&Object<'py>; 3]) -> PyResult<Object<'py>> {
    let ([first, a, b], py) = (objects, objects[0].py());
    if objects.into_iter().any(is_uncounted) && first.is_instance_of::<PyArray>() {
        return apply(operation, objects)?.into_python(py);
    }
    let (first, a, b) = (ArrayLike::on(first, None)?, a.extract::<Term>()?, b.extract::<Term>()?);
    released_if_waiting(py, || operation.of(&[first.0.into(), a.into(), b.into()]))?.into_python(py)
}

fn reduce<'py>(
    total: Total,
    x: &Object<'py>,
    axes: Axes,
    dtype: Option<Type>,
) -> PyResult<Object<'py>> {
    let (py, given) = (x.py(), dtype.map(|dtype| dtype.0));
    let x = match uncounted(x).and_then(Selection::selected) {
        Some(selected) => {
            warn_of_cast(py, &Type(selected.dtype()), &dtype)?;
            if let Some(result) = released_if_waiting(py, || selected.total(total, &axes, given))? {
                return result.into_python(py);
            }
            ArrayLike::on(x, None)?
        }
        None => ArrayLike::on(x, None).and_then(|x| warn_of_cast(py, &x, &dtype).map(|()| x))?,
    };
    let result = released_if_waiting(py, || in_any_dtype(total, &x, axes, given))?;
    if let Some(count) = x.size().checked_div(result.size()) {
        warn_if_too_few(py, total, count)?;
    }
    result.into_python(py)
}

/// NumPy also takes means and variances in an integer dtype.
fn in_any_dtype(total: Total, x: &Array, axes: Axes, dtype: Option<DType>) -> Result<Array> {
    let is_whole = dtype.is_some_and(|dtype| !matches!(dtype.kind(), Kind::Float | Kind::Complex));
    let moments = |axes| Moments { axes, dtype, mask: None, skips_nan: false };
    match total {
        Total::Mean if is_whole => moments(axes).mean(x),
        Total::Var(ddof) if is_whole => moments(axes).spread(x, None, ddof, false),
        Total::Std(ddof) if is_whole => moments(axes).spread(x, None, ddof, true),
        _ => total.of(x, axes, dtype),
    }
}

fn warn_if_too_few(py: Python, total: Total, count: usize) -> PyResult<()> {
    let warning = match total {
        Total::Mean if count == 0 => "warn_of_no_elements",
        Total::Var(ddof) | Total::Std(ddof) if count as f64 <= ddof => "warn_of_no_freedom",
        _ => return Ok(()),
    };
    py.import("gpuarray._numpy.reductions.too_few")?.call_method0(warning).map(drop)
}

/// Declares the reductions, each with its further arguments, its `Total` and its dtype.
macro_rules! totals {
    ($($name:ident($($argument:ident: $type:ty),*) => $total:expr, $dtype:expr;)*) => {
        $(
            #[pyfunction]
            fn $name<'py>(
                x: &Object<'py>,
                axes: Over,
                keepdims: Flag,
                $($argument: $type),*
            ) -> PyResult<Object<'py>> {
                reduce($total, x, axes.kept(keepdims), $dtype)
            }
        )*

        fn register_totals(module: &Bound<PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($name, module)?)?;)*
            Ok(())
        }
    };
}

totals! {
    sum(dtype: Option<Type>) => Total::Sum, dtype;
    prod(dtype: Option<Type>) => Total::Prod, dtype;
    mean(dtype: Option<Type>) => Total::Mean, dtype;
    variance(dtype: Option<Type>, ddof: f64) => Total::Var(ddof), dtype;
    deviation(dtype: Option<Type>, ddof: f64) => Total::Std(ddof), dtype;
    all() => Total::All, None;
    any() => Total::Any, None;
    count_nonzero() => Total::CountNonzero, None;
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(astype, module)?)?;
    module.add_function(wrap_pyfunction!(select, module)?)?;
    module.add_function(wrap_pyfunction!(clip, module)?)?;
    register_totals(module)
}
