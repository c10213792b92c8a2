//! Runs one operation on a short line, with none of a task's setting up.

use std::sync::Arc;

use gpuarray_core::DType;
use gpuarray_core::internal::{Constant, Fold, Immediate, Line, Program, Source};

use crate::folds::NativeFold;
use crate::lanes::Lanes;
use crate::machine::{Machine, Registers};
use crate::memory::{Memory, with_size};
use crate::region::Region;
use crate::tile::Tile;

/// The functions that have been prepared, and working space for them.
#[derive(Default)]
pub(crate) struct Functions {
    prepared: Vec<Function>,
    arguments: [Lanes; 3],
    registers: Registers,
    total: Lanes,
}

struct Function {
    /// These last as a device does, and there are no more of them than operations and dtypes.
    program: &'static Program,
    machine: &'static Machine<'static>,
    fold: Option<NativeFold>,
}

impl Function {
    fn dtype(&self) -> DType {
        self.program.dtype(self.program.results[0])
    }

    /// Its results, which lie in the `registers`.
    fn run<'r>(
        &self,
        length: usize,
        sources: &[Source<&Memory>],
        (scratch, registers): (&mut [Lanes; 3], &'r mut Registers),
    ) -> &'r [u8] {
        let mut arguments: [&[u8]; 3] = [&[]; 3];
        let given = sources.iter().zip(&self.program.arguments).zip(scratch);
        for (argument, ((source, &dtype), scratch)) in arguments.iter_mut().zip(given) {
            *argument = match source {
                Source::Scalar(value) => value.bytes(),
                Source::Stored(line) => lanes(line, length, dtype, scratch),
            };
        }
        self.machine.run_briefly(&Tile::whole(&[length]), &|slot| arguments[slot], registers)[0]
    }
}

/// The elements of `line`, or one that stands for all.
fn lanes<'a>(
    line: &Line<&'a Memory>,
    length: usize,
    dtype: DType,
    scratch: &'a mut Lanes,
) -> &'a [u8] {
    let (region, first, size) = (Region::new(line.buffer), line.offset as i64, dtype.itemsize());
    let count = if line.stride == 0 { 1 } else { length };
    if (count == 1 || line.stride == 1) && dtype != DType::Bool {
        return region.neighbours(first * size as i64, count * size);
    }
    let lanes = scratch.resized(count * size);
    region.gather_run(first, line.stride as i64, size, lanes);
    if dtype == DType::Bool {
        lanes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    lanes
}

impl Immediate<Memory> for Functions {
    fn read(&self, buffer: &Memory, offset: usize, dtype: DType) -> Constant {
        with_size!(dtype.itemsize(), T => {
            let mut bytes = [0; size_of::<T>()];
            buffer.read(offset * bytes.len(), &mut bytes);
            if dtype == DType::Bool {
                bytes[0] = u8::from(bytes[0] != 0);
            }
            Constant::from_bytes(&bytes, dtype)
        })
    }

    fn write(&self, buffer: &Memory, offset: usize, element: Constant) {
        buffer.write(offset * element.dtype.itemsize(), element.bytes());
    }

    fn prepare(&mut self, function: Arc<Program>, fold: Option<Fold>) -> Option<usize> {
        let fold = match fold {
            Some(fold) => Some(NativeFold::new(&fold)?),
            None => None,
        };
        let program: &'static Program = Box::leak(Box::new(Arc::unwrap_or_clone(function)));
        let machine = Box::leak(Box::new(Machine::pure(program)));
        self.prepared.push(Function { program, machine, fold });
        Some(self.prepared.len() - 1)
    }

    fn apply(
        &mut self,
        function: usize,
        length: usize,
        sources: &[Source<&Memory>],
        target: Line<&Memory>,
    ) {
        let function = &self.prepared[function];
        let results = function.run(length, sources, (&mut self.arguments, &mut self.registers));
        target.buffer.write_line(
            (target.offset, target.stride),
            function.dtype().itemsize(),
            results,
        );
    }

    fn result(&mut self, function: usize, length: usize, sources: &[Source<&Memory>]) -> Constant {
        let (function, total) = (&self.prepared[function], &mut self.total);
        let results = function.run(length, sources, (&mut self.arguments, &mut self.registers));
        let dtype = function.dtype();
        let Some(fold) = &function.fold else { return Constant::from_bytes(results, dtype) };
        total.resized(dtype.itemsize());
        fold.fold_rows(std::slice::from_mut(total), 0, &[results], length);
        Constant::from_bytes(total.resized(dtype.itemsize()), dtype)
    }
}

impl std::fmt::Debug for Functions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Functions").finish_non_exhaustive()
    }
}
