//! Special functions.

use gpuarray::scipy::special::{self, Argument, ROWS, Row};
use pyo3::exceptions::PyValueError;

use crate::convert::{ArrayLike, Flag, Over, Term, extracted};

/// An elementwise function, by its name.
struct Special(&'static Row);

extracted!(Special, |object| {
    let name = object.extract::<&str>()?;
    let found = ROWS.iter().find(|row| row.name == name).map(Self);
    found.ok_or_else(|| PyValueError::new_err(format!("no special function is named {name:?}")))
});

fn arguments(terms: Vec<Term>) -> Vec<Argument> {
    let argument = |term| match term {
        Term::Array(array) => array.into(),
        Term::Scalar(number) => number.into(),
    };
    terms.into_iter().map(argument).collect()
}

functions! {
    released_if_waiting:
    special_call(function: Special, operands: Vec<Term>) => function.0.call(&arguments(operands));
    special_dtype(function: Special, operands: Vec<Term>)
        => function.0.dtype_for(&arguments(operands));
    special_softmax(x: ArrayLike, axes: Over) => special::softmax(&x, axes.0);
    special_log_softmax(x: ArrayLike, axes: Over) => special::log_softmax(&x, axes.0);
    special_logsumexp(x: ArrayLike, weights: Option<ArrayLike>, axes: Over, keepdims: Flag)
        => match weights {
            None => special::logsumexp(&x, axes.kept(keepdims)),
            Some(weights) => special::logsumexp_weighted(&x, &weights, axes.kept(keepdims)),
        };
    special_logsumexp_signed(x: ArrayLike, weights: Option<ArrayLike>, axes: Over, keepdims: Flag)
        => special::logsumexp_signed(&x, weights.as_deref(), axes.kept(keepdims));
}
