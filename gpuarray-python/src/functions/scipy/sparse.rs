//! Sparse matrices and their solvers.

use std::cell::RefCell;

use gpuarray::scipy::sparse::linalg::{
    self, EigshOptions, LeastSquares, LinearOperator, LsqrOptions, Solution, SolveOptions, Which,
};
use gpuarray::scipy::sparse::{self, Format, SparseMatrix};
use gpuarray::{Array, DType, Error, ErrorKind, Index, Order, Result, Ufunc};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::array::PyArray;
use crate::convert::{ArrayLike, Over, Returned, Type, extracted, worded};
use crate::device::Place;

worded!(Stored(Format): "csr" => Format::Csr, "csc" => Format::Csc, "coo" => Format::Coo);
worded!(Wanted(Which):
    "LM" => Which::LargestMagnitude, "SM" => Which::SmallestMagnitude, "LA" => Which::Largest,
    "SA" => Which::Smallest, "BE" => Which::BothEnds,
);
worded!(Pairwise(Ufunc):
    "add" => Ufunc::Add, "subtract" => Ufunc::Subtract, "multiply" => Ufunc::Multiply,
    "maximum" => Ufunc::Maximum, "minimum" => Ufunc::Minimum, "not_equal" => Ufunc::NotEqual,
    "less" => Ufunc::Less, "greater" => Ufunc::Greater,
);

/// What each of Python's sparse classes holds.
#[pyclass(module = "gpuarray._core", frozen)]
struct SparseStorage(SparseMatrix);

#[pymethods]
impl SparseStorage {
    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.shape().into()
    }

    #[getter]
    fn format(&self) -> &'static str {
        self.0.format().name()
    }

    #[getter]
    fn data(&self) -> PyArray {
        self.0.data().view().into()
    }
}

struct Sparse(SparseMatrix);

extracted!(Sparse, |object| Ok(Self(object.cast::<SparseStorage>()?.get().0.view())));

impl Returned for SparseMatrix {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        SparseStorage(self).into_bound_py_any(py)
    }
}

impl Returned for Solution {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        (self.x().view(), self.has_converged()).into_python(py)
    }
}

impl Returned for LeastSquares {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let (x, variances) = (PyArray::from(self.x), PyArray::from(self.variances));
        let (r1, r2) = (self.residual_norm, self.damped_residual_norm);
        let (a, condition, normal) = (self.matrix_norm, self.condition, self.normal_residual_norm);
        let (stop, count) = (self.stop as usize, self.iterations);
        (x, stop, count, r1, r2, a, condition, normal, self.solution_norm, variances)
            .into_bound_py_any(py)
    }
}

thread_local! {
    /// What a Python function has raised, while an error of the core carries that out of a solver.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

fn in_python<T>(work: impl FnOnce(Python) -> PyResult<T>) -> Result<T> {
    Python::attach(work).map_err(|raised| {
        RAISED.set(Some(raised));
        Error::new(ErrorKind::Value, "a Python function failed")
    })
}

/// A solver's result, or what a Python function raised within it.
struct Outcome<T>(PyResult<T>);

fn outcome<T>(result: Result<T>) -> Result<Outcome<T>> {
    RAISED.take().map_or_else(|| result.map(Ok), |raised| Ok(Err(raised))).map(Outcome)
}

impl<T: Returned> Returned for Outcome<T> {
    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        self.0?.into_python(py)
    }
}

struct Callback(Py<PyAny>);

extracted!(Callback, |object| Ok(Self(object.to_owned().unbind())));

/// A sparse matrix, or one of Python's `LinearOperator`s.
struct Operator(Box<dyn LinearOperator + Send>);

struct PythonOperator(Py<PyAny>, [usize; 2], DType);

extracted!(Operator, |object| {
    if let Ok(Sparse(matrix)) = object.extract() {
        return Ok(Self(Box::new(matrix)));
    }
    let (shape, Type(dtype)) =
        (object.getattr("shape")?.extract()?, object.getattr("dtype")?.extract()?);
    Ok(Self(Box::new(PythonOperator(object.to_owned().unbind(), shape, dtype))))
});

impl PythonOperator {
    /// Both vectors are copied, since the method may write to one and reuse the other.
    fn call(&self, method: &str, x: &Array) -> Result<Array> {
        let (device, x) = (x.device(), x.try_copy(Order::C)?);
        let product = in_python(|py| {
            ArrayLike::on(&self.0.bind(py).call_method1(method, (PyArray::from(x),))?, Some(device))
        });
        product?.try_copy(Order::C)
    }
}

impl LinearOperator for PythonOperator {
    fn shape(&self) -> [usize; 2] {
        self.1
    }

    fn dtype(&self) -> DType {
        self.2
    }

    fn matvec(&self, x: &Array) -> Result<Array> {
        self.call("matvec", x)
    }

    fn rmatvec(&self, x: &Array) -> Result<Array> {
        self.call("rmatvec", x)
    }
}

/// `options` with a setting, if that is given.
fn with<O, T>(options: O, value: Option<T>, set: impl FnOnce(O, T) -> O) -> O {
    match value {
        Some(value) => set(options, value),
        None => options,
    }
}

functions! {
    sparse_from_parts(format: Stored, data: ArrayLike, first: ArrayLike, second: ArrayLike, shape: [usize; 2])
        => match format.0 {
            Format::Csr => SparseMatrix::from_csr(&data, &first, &second, shape),
            Format::Csc => SparseMatrix::from_csc(&data, &first, &second, shape),
            _ => SparseMatrix::from_coo(&data, &first, &second, shape),
        };
    sparse_from_dense(dense: ArrayLike) => SparseMatrix::from_dense(&dense);
    sparse_eye(device: Place, shape: [usize; 2], k: isize, dtype: Type) => sparse::eye(device.0, shape, k, dtype.0);
    sparse_diags(diagonals: Vec<(isize, ArrayLike)>, shape: [usize; 2]) => sparse::diags(&diagonals, shape);
    sparse_kron(a: Sparse, b: Sparse) => sparse::kron(&a.0, &b.0);
    sparse_concat(all: Vec<Sparse>, axis: isize) => sparse::concat(&Vec::from_iter(all.iter().map(|it| &it.0)), axis);

    sparse_index_arrays(a: Sparse) => a.0.index_arrays().map(<(Array, Array)>::from);
    sparse_with_data(a: Sparse, data: ArrayLike) => a.0.with_data(&data);
    sparse_with_narrow_indices(a: Sparse) => a.0.with_narrow_indices();
    sparse_transpose(a: Sparse) => Result::Ok(a.0.transpose());
    sparse_to_format(a: Sparse, format: Stored) => a.0.to_format(format.0);
    sparse_to_dense(a: Sparse) => a.0.to_dense();
    sparse_has_canonical_format(a: Sparse) => a.0.has_canonical_format();
    sparse_has_sorted_indices(a: Sparse) => a.0.has_sorted_indices();
    sparse_sort_indices(a: Sparse) => a.0.sort_indices();
    sparse_sum_duplicates(a: Sparse) => a.0.sum_duplicates();
    sparse_eliminate_zeros(a: Sparse) => a.0.eliminate_zeros();

    sparse_matmul(a: Sparse, b: Sparse) => a.0.matmul(&b.0);
    sparse_matmul_dense(a: Sparse, x: ArrayLike) => a.0.matmul_dense(&x);
    sparse_rmatmul_dense(a: Sparse, x: ArrayLike) => a.0.rmatmul_dense(&x);
    sparse_combine(a: Sparse, ufunc: Pairwise, b: Sparse) => a.0.combine(ufunc.0, &b.0);
    sparse_sample(a: Sparse, dense: ArrayLike) => a.0.sample(&dense);
    sparse_sum(a: Sparse, axes: Over, dtype: Option<Type>)
        => match dtype { Some(dtype) => a.0.sum_as(axes.0, dtype.0), None => a.0.sum(axes.0) };
    sparse_extreme(a: Sparse, axes: Over, is_max: bool) => if is_max { a.0.max(axes.0) } else { a.0.min(axes.0) };
    sparse_place_of_extreme(a: Sparse, axes: Over, is_max: bool)
        => if is_max { a.0.argmax(axes.0) } else { a.0.argmin(axes.0) };
    sparse_diagonal(a: Sparse, k: isize) => a.0.diagonal(k);
    sparse_take(a: Sparse, indices: ArrayLike, axis: usize)
        => if axis == 0 { a.0.rows(indices.0) } else { a.0.columns(indices.0) };
    sparse_slice(a: Sparse, start: Option<isize>, stop: Option<isize>, step: isize, axis: usize) => {
        let index = Index::slice(start, stop, step);
        if axis == 0 { a.0.rows(index) } else { a.0.columns(index) }
    };
    sparse_elements(a: Sparse, rows: ArrayLike, columns: ArrayLike) => a.0.elements(&rows, &columns);

    sparse_solve(
        a: Operator, b: ArrayLike, x0: Option<ArrayLike>, rtol: f64, atol: f64, m: Option<Operator>,
        restart: Option<usize>, max_iterations: Option<usize>, max_cycles: Option<usize>,
        on_iterate: Option<Callback>, on_residual: Option<Callback>
    ) => {
        let mut options = with(SolveOptions::default().rtol(rtol).atol(atol), x0.as_deref(), SolveOptions::x0);
        options = with(options, m.as_ref(), |options, m| options.preconditioner(&*m.0));
        options = with(options, restart, SolveOptions::restart);
        options = with(options, max_iterations, SolveOptions::max_iterations);
        options = with(options, max_cycles, SolveOptions::max_cycles);
        options = with(options, on_iterate, |options, call| {
            options.on_iterate(move |x| in_python(|py| call.0.call1(py, (PyArray::from(x),)).map(drop)))
        });
        options = with(options, on_residual, |options, call| {
            options.on_residual(move |norm| in_python(|py| call.0.call1(py, (norm,)).map(drop)))
        });
        outcome(if restart.is_some() { linalg::gmres(&*a.0, &b, options) } else { linalg::cg(&*a.0, &b, options) })
    };
    sparse_lsqr(
        a: Operator, b: ArrayLike, damp: f64, atol: f64, btol: f64, max_condition: f64,
        max_iterations: Option<usize>, variances: bool, x0: Option<ArrayLike>
    ) => {
        let options = LsqrOptions::default().damp(damp).tolerances(atol, btol).max_condition(max_condition);
        let options = with(options.variances(variances), max_iterations, LsqrOptions::max_iterations);
        outcome(linalg::lsqr(&*a.0, &b, with(options, x0.as_deref(), LsqrOptions::x0)))
    };
    sparse_eigsh(
        device: Place, a: Operator, k: usize, which: Wanted, v0: Option<ArrayLike>, seed: u64,
        basis_size: Option<usize>, max_restarts: Option<usize>, tolerance: f64
    ) => {
        let mut options = EigshOptions::default().which(which.0).seed(seed).tolerance(tolerance);
        options = with(options, v0.as_deref(), EigshOptions::v0);
        options = with(options, basis_size, EigshOptions::basis_size);
        options = with(options, max_restarts, EigshOptions::max_restarts);
        outcome(linalg::eigsh(device.0, &*a.0, k, options).map(|it| (it.values().view(), it.vectors().view())))
    };
}
