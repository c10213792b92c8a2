//! What the scheduler knows of a device: what work costs there.

/// The unit of cost is one instruction for one element, as in `Program::cost`.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// Whether each new program costs a compile. A device that interprets them instead is slow at
    /// computed offsets, and cannot fail partway through a task.
    pub compiles: bool,
    /// The room for a launch's arguments.
    pub argument_bytes: usize,
}

impl Target {
    /// What materialising a value of this size costs: a launch, a write and a read.
    pub(super) fn cost_of_materialising(&self, bytes: usize) -> f64 {
        let (launch, each_byte) = if self.compiles { (2e7, 3.0) } else { (4e3, 1.0) };
        launch + 2.0 * each_byte * bytes as f64
    }

    /// From this many elements, a kernel with seams is better cut along them.
    pub(super) fn splits_from(&self) -> usize {
        if self.compiles { 1 << 22 } else { 1 << 12 }
    }
}
