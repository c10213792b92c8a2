//! The functions that take a selection without counting it.

use gpuarray::{Axes, checked};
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
    released_if_waiting(py, || total.of(&x, axes, given))?.into_python(py)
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
