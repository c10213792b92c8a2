//! Linear filters with feedback, on a device that can take a line's samples in turn.

use crate::array::Array;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Applied, Expansion, Fusing, Primitive, Prologue};
use crate::layout::{Layout, Order};
use crate::task::{Recurrence, StageBuilder, Task};

/// The outputs and last states of the real lines `x`, which start from `states`. Both are matrices
/// with a row for each line, and are not empty. `filters` are as for [`Recurrence`].
///
/// Gives `None` unless the device is the CPU.
pub fn filtered_in_turn(
    x: &Array,
    states: &Array,
    filters: &[Vec<[f64; 2]>],
) -> Result<Option<[Array; 2]>> {
    if x.device().info().compiles_kernels() {
        return Ok(None);
    }
    let shapes = [x, states].map(|matrix| [matrix.shape()[0], matrix.shape()[1]]);
    let filters =
        filters.iter().map(|lags| lags.iter().map(|pair| pair.map(f64::to_bits)).collect());
    let results = shapes.map(|shape| (x.dtype(), Layout::contiguous(&shape, Order::C)));
    let filtering = Filtering { shapes, filters: filters.collect() };
    let applied = Applied::new(filtering, &[&[x], &[states]], Fusing::Inputs, results);
    Ok(applied.defer(&[x, states], &[])?.into_vec().try_into().ok())
}

#[derive(Hash)]
struct Filtering {
    shapes: [[usize; 2]; 2],
    /// The coefficients' bits.
    filters: Vec<Vec<[u64; 2]>>,
}

impl Primitive for Filtering {
    fn name(&self) -> &'static str {
        "filter"
    }

    fn expand(&self, into: &mut Expansion) {
        let loads = [(); 2].map(|()| {
            let Prologue { mut stage, values } = into.prologue();
            let value = stage.expr.cast(values[0], DType::F64);
            stage.finish(vec![value])
        });
        let stores = [0, 1].map(|result| {
            let mut store = StageBuilder::default();
            let value = store.expr.arguments([DType::F64].into_iter())[0];
            into.results[result].iter().for_each(|target| store.write(target.clone(), value));
            store.finish(Vec::new())
        });
        let filters = self
            .filters
            .iter()
            .map(|lags| lags.iter().map(|pair| pair.map(f64::from_bits)).collect());
        let [shape, state_shape] = self.shapes;
        let task = Recurrence { shape, state_shape, filters: filters.collect(), loads, stores };
        into.tasks.push(Task::Recurrence(task.into()));
    }
}
