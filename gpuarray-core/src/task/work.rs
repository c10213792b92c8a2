//! How much a task does, and what it writes.

use smallvec::SmallVec;

use super::{Operand, Stage, Task};
use crate::expr::Instr;
use crate::layout::ShortSort;

/// The work of moving a byte, and of an access at a computed offset, which may miss the caches.
const BYTE: usize = 2;
const RANDOM_ACCESS: usize = 64;
/// The work for each element of a template that does much more than run its stages.
const SORT_OR_TRANSFORM: usize = 256;

impl Stage {
    fn work(&self, shape: &[usize]) -> f64 {
        let each =
            1 + self.program.cost() + RANDOM_ACCESS * (self.gathered.len() + self.scattered.len());
        let bytes: f64 = self.operands().map(|operand| operand.traffic(shape) as f64).sum();
        size(shape) * each as f64 + bytes * BYTE as f64
    }

    fn traffic(&self, shape: &[usize]) -> usize {
        let source = |input: &Operand| (input.buffer, input.dtype as u8);
        let mut loaded: SmallVec<[_; 8]> =
            self.inputs.iter().filter(|input| input.buffer.is_some()).collect();
        loaded.sort_short_by_key(|input| source(input));
        let read = loaded.chunk_by(|a, b| source(a) == source(b));
        let written = self.outputs.iter().map(|output| output.traffic(shape));
        read.map(|views| traffic_of_views(views, shape)).chain(written).sum()
    }
}

/// Views of one buffer, such as a stencil's, read no more than lies between their ends.
fn traffic_of_views(views: &[&Operand], shape: &[usize]) -> usize {
    let (mut sum, mut low, mut high) = (0, isize::MAX, isize::MIN);
    for view in views {
        let (first, last) = view.bounds(shape);
        (sum, low, high) = (sum + view.traffic(shape), low.min(first), high.max(last));
    }
    sum.min((high.abs_diff(low) + 1).saturating_mul(views[0].dtype.itemsize()))
}

fn size(shape: &[usize]) -> f64 {
    shape.iter().map(|&extent| extent as f64).product()
}

impl Task {
    /// Roughly how many instructions it takes, with each loop run only a few times.
    pub(crate) fn work(&self) -> f64 {
        if let Self::Batch(batch) = self {
            return batch.steps.iter().map(Self::work).sum();
        }
        let stages = self.stages();
        let elements = size(stages[0].1);
        let template = match self {
            Self::Batch(_) | Self::Map(_) | Self::Compact(_) => 0.0,
            Self::Matmul(task) => {
                let term = if task.sum_dtype().is_complex() { 4.0 } else { 1.0 };
                size(&task.shape) * task.extents()[2] as f64 * term
            }
            Self::Correlation(task) => size(&task.shape) * task.taps() as f64,
            Self::Recurrence(task) => elements * 16.0 * task.state_shape[1] as f64,
            Self::Segments(task) => size(&[task.items(), task.width(), RANDOM_ACCESS]),
            Self::Linalg(task) => task.multiplications(),
            Self::Reduce(task) => elements * task.fold.combine.cost() as f64,
            Self::Accumulate(_) | Self::RawMap(_) => elements * RANDOM_ACCESS as f64,
            Self::Rows(_) | Self::Scan(_) | Self::TopK(_) => elements * 16.0,
            Self::Fft(_) | Self::Sort(_) => elements * SORT_OR_TRANSFORM as f64,
        };
        template + stages.iter().map(|(stage, shape)| stage.work(shape)).sum::<f64>()
    }

    /// The bytes of its operands, counting once an element that is broadcast or read through
    /// several views.
    pub(crate) fn traffic(&self) -> u64 {
        self.stages().into_iter().map(|(stage, shape)| stage.traffic(shape) as u64).sum()
    }

    /// Whether a program of its loops, for as long as the data says.
    pub(crate) fn has_loop(&self) -> bool {
        let mut nodes = self.stages().into_iter().flat_map(|(stage, _)| &stage.program.nodes);
        nodes.any(|node| node.instr == Instr::Loop)
    }

    /// The numbers of the buffers whose old contents it may overwrite. A sort, top-k, compaction
    /// or sum of segments fills only arrays that were made for it.
    pub(crate) fn overwritten(&self) -> SmallVec<[usize; 4]> {
        let mut written = SmallVec::new();
        match self {
            Self::Sort(_) | Self::TopK(_) | Self::Compact(_) | Self::Segments(_) => return written,
            Self::Accumulate(task) => written.push(task.buffer),
            _ => {}
        }
        for (stage, _) in self.stages() {
            written.extend(stage.outputs.iter().filter_map(|output| output.buffer));
            written.extend_from_slice(&stage.scattered);
        }
        written.sort_unstable();
        written.dedup();
        written
    }
}
