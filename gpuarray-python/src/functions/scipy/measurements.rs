//! Labels, their measurements, and distances.

use std::ops::Range;

use gpuarray::scipy::ndimage::{self, Objects};
use gpuarray::{Array, Result};

use crate::convert::{ArrayLike, worded};

worded!(Measure(fn(&Objects, &Array) -> Result<Array>):
    "sum_labels" => Objects::sum, "mean" => Objects::mean, "variance" => Objects::variance,
    "minimum" => Objects::minimum, "maximum" => Objects::maximum,
    "center_of_mass" => Objects::center_of_mass,
);

/// Whether a label occurs, and then the ends of its ranges.
fn bounds(ranges: Option<Vec<Range<usize>>>) -> (bool, Vec<(usize, usize)>) {
    (ranges.is_some(), ranges.into_iter().flatten().map(|it| (it.start, it.end)).collect())
}

functions! {
    ndimage_label(x: ArrayLike, structure: Option<ArrayLike>) => ndimage::label(&x, structure.as_deref());
    ndimage_measure(measure: Measure, x: ArrayLike, labels: ArrayLike, index: ArrayLike)
        => Objects::new(&labels, &index).and_then(|objects| measure.0(&objects, &x));
    ndimage_find_objects(x: ArrayLike, max_label: Option<usize>)
        => ndimage::find_objects(&x, max_label).map(|boxes| Vec::from_iter(boxes.into_iter().map(bounds)));
    ndimage_distance_transform_edt(x: ArrayLike, sampling: Option<Vec<f64>>)
        => ndimage::distance_transform_edt(&x, sampling.as_deref());
    ndimage_distance_transform_edt_indices(x: ArrayLike, sampling: Option<Vec<f64>>)
        => ndimage::distance_transform_edt_indices(&x, sampling.as_deref());
}
