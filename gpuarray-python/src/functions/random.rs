//! The generator of random arrays.

use std::sync::{Mutex, PoisonError};

use gpuarray::{Array, Result, random};
use pyo3::prelude::*;

use crate::convert::{ArrayLike, Ints, Returned, Term, Type, TypeOrDefault};
use crate::device::{Place, PyDevice};
use crate::released;

#[pyclass(module = "gpuarray._core", frozen)]
pub struct Generator(Mutex<random::Generator>);

type Drawn<'py> = PyResult<Bound<'py, PyAny>>;

impl Generator {
    /// Runs `work` on the stream, without the GIL, since another thread's draw may be waiting.
    pub fn with<T: Send>(
        &self,
        py: Python,
        work: impl Send + FnOnce(&mut random::Generator) -> Result<T>,
    ) -> PyResult<T> {
        released(py, || work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    fn draw<'py>(
        &self,
        py: Python<'py>,
        work: impl Send + FnOnce(&mut random::Generator) -> Result<Array>,
    ) -> Drawn<'py> {
        self.with(py, work)?.into_python(py)
    }
}

#[pymethods]
impl Generator {
    #[new]
    fn new(seed: u64, device: Place) -> Self {
        Self(Mutex::new(random::Generator::new(device.0, seed)))
    }

    #[getter]
    fn device(&self, py: Python) -> PyResult<PyDevice> {
        self.with(py, |rng| Ok(PyDevice(rng.device())))
    }

    fn spawn(&self, py: Python) -> PyResult<Self> {
        self.with(py, |rng| Ok(Self(Mutex::new(rng.spawn()))))
    }

    fn random<'py>(&self, py: Python<'py>, shape: Ints, dtype: TypeOrDefault) -> Drawn<'py> {
        self.draw(py, |rng| rng.random(shape, dtype.on(rng.device())))
    }

    fn uniform<'py>(
        &self,
        py: Python<'py>,
        low: Term,
        high: Term,
        shape: Ints,
        dtype: TypeOrDefault,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.uniform(low, high, shape, dtype.on(rng.device())))
    }

    /// Both bounds are included.
    fn integers<'py>(
        &self,
        py: Python<'py>,
        low: i128,
        high: i128,
        shape: Ints,
        dtype: Type,
    ) -> Drawn<'py> {
        let [low, high] = [low, high].map(gpuarray::Scalar::Int);
        self.draw(py, |rng| rng.integers(low..=high, shape, dtype.0))
    }

    fn normal<'py>(
        &self,
        py: Python<'py>,
        mean: Term,
        std: Term,
        shape: Ints,
        dtype: TypeOrDefault,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.normal(mean, std, shape, dtype.on(rng.device())))
    }

    fn exponential<'py>(
        &self,
        py: Python<'py>,
        scale: Term,
        shape: Ints,
        dtype: TypeOrDefault,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.exponential(scale, shape, dtype.on(rng.device())))
    }

    fn gamma<'py>(
        &self,
        py: Python<'py>,
        k: Term,
        scale: Term,
        shape: Ints,
        dtype: TypeOrDefault,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.gamma(k, scale, shape, dtype.on(rng.device())))
    }

    fn vonmises<'py>(
        &self,
        py: Python<'py>,
        mu: Term,
        kappa: Term,
        shape: Ints,
        dtype: TypeOrDefault,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.vonmises(mu, kappa, shape, dtype.on(rng.device())))
    }

    fn permutation<'py>(&self, py: Python<'py>, n: usize) -> Drawn<'py> {
        self.draw(py, |rng| rng.permutation(n))
    }

    fn choice<'py>(
        &self,
        py: Python<'py>,
        population: ArrayLike,
        shape: Ints,
        axis: isize,
        replace: bool,
        p: Option<ArrayLike>,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.choice(&population, shape, axis, replace, p.as_deref()))
    }

    fn choice_indices<'py>(
        &self,
        py: Python<'py>,
        n: usize,
        shape: Ints,
        replace: bool,
        p: Option<ArrayLike>,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.choice_indices(n, shape, replace, p.as_deref()))
    }

    fn shuffle(&self, py: Python, x: ArrayLike, axis: isize) -> PyResult<()> {
        self.with(py, |rng| rng.shuffle(&x, axis))
    }
}
