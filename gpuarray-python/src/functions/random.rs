//! The generator of random arrays.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gpuarray::random::{self, Covariance, Factoring, State};
use gpuarray::{Array, DType, Error, ErrorKind, Result};
use pyo3::prelude::*;

use crate::convert::{ArrayLike, Ints, Returned, Term, Type, TypeOrDefault, worded};
use crate::device::{Place, PyDevice};
use crate::released;

#[pyclass(module = "gpuarray._core", frozen)]
pub struct Generator(pub Stream);

impl From<random::Generator> for Generator {
    fn from(generator: random::Generator) -> Self {
        Self(Stream(Arc::new(Mutex::new(generator))))
    }
}

#[derive(Clone)]
pub struct Stream(Arc<Mutex<random::Generator>>);

/// The one draw that a kernel's call makes, set aside so that the stream need not stay locked.
/// The call may run a user's function, which may draw too.
pub struct Loan {
    pub copy: random::Generator,
    lender: Stream,
    before: State,
}

fn after_a_draw(state: State) -> State {
    let [key, draws, children] = state.words();
    State::from_words([key, draws.wrapping_add(1), children])
}

impl Stream {
    fn lock(&self) -> MutexGuard<'_, random::Generator> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn lend(&self) -> Loan {
        let mut own = self.lock();
        let (copy, before) = (own.clone(), own.state());
        *own = random::Generator::from_state(own.device(), after_a_draw(before));
        Loan { copy, lender: self.clone(), before }
    }
}

impl Loan {
    /// Puts the stream back where it was, unless it has been used since.
    pub fn cancel(self) {
        let mut own = self.lender.lock();
        if own.state() == after_a_draw(self.before) {
            *own = random::Generator::from_state(own.device(), self.before);
        }
    }
}

type Drawn<'py> = PyResult<Bound<'py, PyAny>>;

worded!(Method(Factoring):
    "svd" => Factoring::Svd, "eigh" => Factoring::Eigh, "cholesky" => Factoring::Cholesky);

/// Declares `sample`, which calls one of these methods by its name.
macro_rules! distributions {
    ($($method:ident($($parameter:ident),*))*) => {
        fn sample(
            rng: &mut random::Generator,
            name: &str,
            parameters: Vec<Term>,
            shape: Ints,
            dtype: DType,
        ) -> Result<Array> {
            let unknown = || Error::new(ErrorKind::Value, format!("{name}: no such distribution"));
            match name {
                $(stringify!($method) => {
                    let [$($parameter),*] = parameters.try_into().map_err(|_| unknown())?;
                    rng.$method($($parameter,)* shape, dtype)
                })*
                _ => Err(unknown()),
            }
        }
    };
}

distributions! {
    beta(a, b) binomial(n, p) chisquare(df) exponential(scale) f(dfnum, dfden) gamma(k, scale)
    geometric(p) gumbel(loc, scale) hypergeometric(ngood, nbad, nsample) laplace(loc, scale)
    logistic(loc, scale) lognormal(mean, sigma) logseries(p) negative_binomial(n, p)
    noncentral_chisquare(df, nonc) noncentral_f(dfnum, dfden, nonc) normal(mean, std) pareto(a)
    poisson(lam) power(a) random() rayleigh(scale) standard_cauchy() standard_t(df)
    triangular(left, mode, right) uniform(low, high) vonmises(mu, kappa) wald(mean, scale)
    weibull(a) zipf(a)
}

impl Generator {
    /// Runs `work` on the stream, without the GIL, since another thread's draw may be waiting.
    pub fn with<T: Send>(
        &self,
        py: Python,
        work: impl Send + FnOnce(&mut random::Generator) -> Result<T>,
    ) -> PyResult<T> {
        released(py, || work(&mut self.0.lock()))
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
    fn new(words: [u64; 3], device: Place) -> Self {
        random::Generator::from_state(device.0, State::from_words(words)).into()
    }

    fn words(&self, py: Python) -> PyResult<[u64; 3]> {
        self.with(py, |rng| Ok(rng.state().words()))
    }

    fn checking_elements(&self, py: Python) -> PyResult<Self> {
        self.with(py, |rng| Ok(rng.clone().checking_elements().into()))
    }

    #[getter]
    fn device(&self, py: Python) -> PyResult<PyDevice> {
        self.with(py, |rng| Ok(PyDevice(rng.device())))
    }

    fn spawn(&self, py: Python) -> PyResult<Self> {
        self.with(py, |rng| Ok(rng.spawn().into()))
    }

    fn sample<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        parameters: Vec<Term>,
        shape: Ints,
        dtype: TypeOrDefault,
    ) -> Drawn<'py> {
        self.draw(py, |rng| sample(rng, name, parameters, shape, dtype.on(rng.device())))
    }

    fn integers<'py>(
        &self,
        py: Python<'py>,
        low: Term,
        high: Term,
        endpoint: bool,
        shape: Ints,
        dtype: Type,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.integers_between(low, high, endpoint, shape, dtype.0))
    }

    fn dirichlet<'py>(
        &self,
        py: Python<'py>,
        alpha: ArrayLike,
        shape: Ints,
        dtype: TypeOrDefault,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.dirichlet(&alpha, shape, dtype.on(rng.device())))
    }

    fn multinomial<'py>(
        &self,
        py: Python<'py>,
        n: Term,
        p: ArrayLike,
        shape: Ints,
        dtype: Type,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.multinomial(n, &p, shape, dtype.0))
    }

    fn multivariate_hypergeometric<'py>(
        &self,
        py: Python<'py>,
        colors: ArrayLike,
        nsample: Term,
        shape: Ints,
    ) -> Drawn<'py> {
        self.draw(py, |rng| rng.multivariate_hypergeometric(&colors, nsample, shape, DType::I64))
    }

    /// Draws nothing, and gives `None`, if there is a tolerance by which `cov` is not valid.
    fn multivariate_normal<'py>(
        &self,
        py: Python<'py>,
        moments: (ArrayLike, ArrayLike),
        method: Method,
        tolerance: Option<f64>,
        shape: Ints,
        dtype: TypeOrDefault,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (mean, cov) = moments;
        let drawn = self.with(py, |rng| {
            let (covariance, dtype) = (Covariance::new(&cov, method.0)?, dtype.on(rng.device()));
            let is_valid =
                tolerance.map_or(Ok(true), |tolerance| covariance.is_valid(tolerance))?;
            is_valid.then(|| rng.multivariate_normal(&mean, &covariance, shape, dtype)).transpose()
        })?;
        drawn.map(|drawn| drawn.into_python(py)).transpose()
    }

    fn permuted<'py>(&self, py: Python<'py>, x: ArrayLike, axis: isize) -> Drawn<'py> {
        self.draw(py, |rng| rng.permuted(&x, axis))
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
