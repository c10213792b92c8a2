//! Sparse.

pub fn register(_: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
    Ok(())
}
