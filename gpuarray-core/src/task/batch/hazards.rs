//! Tells whether a task depends on the order in which it runs among others.

use std::ops::Range;

use crate::layout::{Layout, may_overlap};
use crate::task::Task;

/// What some tasks read and write.
#[derive(Debug, Default)]
pub(super) struct Accesses(Vec<Access>);

#[derive(Debug)]
struct Access {
    buffer: usize,
    is_write: bool,
    /// From its first byte to its last, which tells most pairs apart.
    bytes: Range<usize>,
    /// The elements and their size. `None` for a gather or scatter, which may touch any.
    elements: Option<(Layout, usize)>,
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        self.buffer == other.buffer
            && (self.is_write || other.is_write)
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
            && match (&self.elements, &other.elements) {
                (Some(a), Some(b)) => may_overlap((&a.0, a.1), (&b.0, b.1)),
                _ => true,
            }
    }
}

impl Accesses {
    /// Adds those of `task`, whose buffer `n` is `buffers[n]`, unless one conflicts with an earlier
    /// task's.
    pub fn try_add(&mut self, task: &Task, buffers: &[usize]) -> bool {
        let count = self.0.len();
        for (stage, shape) in task.stages() {
            for (place, operand) in stage.operands().enumerate() {
                let Some(buffer) = operand.buffer else { continue };
                let ((low, high), size) = (operand.bounds(shape), operand.dtype.itemsize());
                let axes = shape.iter().copied().zip(operand.strides.iter().copied());
                self.0.push(Access {
                    buffer: buffers[buffer],
                    is_write: place >= stage.inputs.len(),
                    bytes: low as usize * size..(high as usize + 1) * size,
                    elements: Some((Layout::from_axes(axes, operand.offset as usize), size)),
                });
            }
            for (numbers, is_write) in [(&stage.gathered, false), (&stage.scattered, true)] {
                self.0.extend(numbers.iter().map(|&buffer| Access {
                    buffer: buffers[buffer],
                    is_write,
                    bytes: 0..usize::MAX,
                    elements: None,
                }));
            }
        }
        let (earlier, new) = self.0.split_at(count);
        let conflicts = new.iter().any(|new| earlier.iter().any(|old| old.conflicts_with(new)));
        if conflicts {
            self.0.truncate(count);
        }
        !conflicts
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
