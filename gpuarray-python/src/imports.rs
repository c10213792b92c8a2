//! The package's Python modules, which cannot be imported until `_core` has been.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// A module that is imported at its first use, and then kept.
pub struct Import {
    name: &'static str,
    module: PyOnceLock<Py<PyModule>>,
}

impl Import {
    pub const fn new(name: &'static str) -> Self {
        Self { name, module: PyOnceLock::new() }
    }

    pub fn get<'py>(&self, py: Python<'py>) -> PyResult<&Bound<'py, PyModule>> {
        Ok(self.module.get_or_try_init(py, || py.import(self.name).map(Bound::unbind))?.bind(py))
    }
}
