//! Filters.

use gpuarray::scipy::ndimage::Mode;

use crate::convert::worded;

worded!(Boundary(Mode):
    "reflect" => Mode::Reflect, "grid-mirror" => Mode::Reflect, "constant" => Mode::Constant,
    "nearest" => Mode::Nearest, "mirror" => Mode::Mirror, "wrap" => Mode::Wrap,
    "grid-constant" => Mode::GridConstant, "grid-wrap" => Mode::GridWrap,
);

pub fn register(_: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
    Ok(())
}
