//! cuBLAS, cuFFT and cuSOLVER, as one part of the backend.
//!
//! Each takes hundreds of milliseconds to start. So it is started when its first task runs, not when
//! that is accepted: by then other threads are compiling the kernels around it. If it cannot start,
//! the templates run the task. Only cuSOLVER starts earlier, since without it the tasks differ.

use gpuarray_core::Result;
use gpuarray_core::internal::{
    Libraries, ProductOffer, Routine, RoutineOffer, Task, TransformOffer,
};

use crate::blas::{self, Blas};
use crate::buffer::Buffer;
use crate::cufft::Cufft;
use crate::solver::Solver;

#[derive(Debug)]
pub(crate) struct Vendor {
    pub blas: Blas,
    pub cufft: Cufft,
    pub solver: Solver,
}

impl Libraries<Buffer> for Vendor {
    fn takes_product(&mut self, product: &ProductOffer) -> bool {
        self.blas.takes(product)
    }

    fn reads_matrices(&mut self, extents: [usize; 2], strides: &[isize]) -> bool {
        blas::form(extents, strides).is_some()
    }

    fn has_transforms(&mut self) -> bool {
        self.cufft.is_installed()
    }

    fn takes_transform(&mut self, transform: &TransformOffer) -> bool {
        self.cufft.takes(transform)
    }

    fn takes_routine(&mut self, routine: &RoutineOffer) -> bool {
        self.blas.takes_routine(routine) || self.solver.takes(routine)
    }

    fn name_for(&mut self, task: &Task) -> Option<&'static str> {
        match task {
            Task::Matmul(task) => task.for_library.map(|_| "cuBLAS"),
            Task::Fft(task) => task.is_for_library.then_some("cuFFT"),
            Task::Linalg(task) if task.is_for_library => match task.routine {
                Routine::Triangular { .. } => Some("cuBLAS"),
                _ => Some("cuSOLVER"),
            },
            _ => None,
        }
    }

    unsafe fn run(&mut self, task: &Task, buffers: &[&Buffer]) -> Option<Result<()>> {
        match task {
            // SAFETY: the caller vouches for the task.
            Task::Matmul(task) => unsafe { self.blas.multiply(task, buffers) },
            Task::Fft(task) if task.is_for_library => {
                // SAFETY: the caller vouches for the task, and that `takes` has accepted it.
                unsafe { self.cufft.run(task, buffers) }.transpose()
            }
            Task::Linalg(task) if task.is_for_library => match task.routine {
                // SAFETY: as above.
                Routine::Triangular { .. } => unsafe { self.blas.substitute(task, buffers) },
                // SAFETY: as above.
                _ => Some(unsafe { self.solver.run(task, buffers) }),
            },
            _ => None,
        }
    }
}
