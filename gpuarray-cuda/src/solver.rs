//! Factorisations of large matrices by cuSOLVER, which is loaded on first use.

use std::ffi::{c_int, c_void};
use std::ptr::{self, null_mut};
use std::sync::OnceLock;

use gpuarray_core::internal::{Linalg, Routine, RoutineOffer, zeroed};
use gpuarray_core::{DType, Error, ErrorKind, Result};

use crate::blas::{DataType, data_type};
use crate::buffer::Buffer;
use crate::driver::check;
use crate::functions::functions;
use crate::queue::Queue;
use crate::sys;
use crate::wheels;

type Handle = *mut c_void;
/// An address on the GPU.
type Address = u64;

const LOWER: c_int = 0;
const NOT_TRANSPOSED: c_int = 0;
const ALLOCATION_FAILED: c_int = 2;
/// The workspace starts with the status, and the rest keeps the alignment of an allocation.
const STATUS_BYTES: usize = 256;
/// The workspace is kept between calls if it takes no more than one part in so many of memory.
const KEPT_WORKSPACE_SHARE: usize = 16;

functions!(Functions {
    create = cusolverDnCreate(handle: *mut Handle) -> c_int;
    destroy = cusolverDnDestroy(handle: Handle) -> c_int;
    set_stream = cusolverDnSetStream(handle: Handle, stream: sys::CUstream) -> c_int;
    create_params = cusolverDnCreateParams(params: *mut Handle) -> c_int;
    potrf_size = cusolverDnXpotrf_bufferSize(handle: Handle, params: Handle, fill: c_int, n: i64, a_type: DataType,
        a: Address, pitch: i64, compute: DataType, on_gpu: *mut usize, on_host: *mut usize) -> c_int;
    potrf = cusolverDnXpotrf(handle: Handle, params: Handle, fill: c_int, n: i64, a_type: DataType, a: Address,
        pitch: i64, compute: DataType, work: Address, bytes: usize, host: *mut c_void, host_bytes: usize,
        status: Address) -> c_int;
    geqrf_size = cusolverDnXgeqrf_bufferSize(handle: Handle, params: Handle, m: i64, n: i64, a_type: DataType,
        a: Address, pitch: i64, tau_type: DataType, tau: Address, compute: DataType, on_gpu: *mut usize,
        on_host: *mut usize) -> c_int;
    geqrf = cusolverDnXgeqrf(handle: Handle, params: Handle, m: i64, n: i64, a_type: DataType, a: Address,
        pitch: i64, tau_type: DataType, tau: Address, compute: DataType, work: Address, bytes: usize,
        host: *mut c_void, host_bytes: usize, status: Address) -> c_int;
    syevd_size = cusolverDnXsyevd_bufferSize(handle: Handle, params: Handle, vectors: c_int, fill: c_int, n: i64,
        a_type: DataType, a: Address, pitch: i64, w_type: DataType, w: Address, compute: DataType,
        on_gpu: *mut usize, on_host: *mut usize) -> c_int;
    syevd = cusolverDnXsyevd(handle: Handle, params: Handle, vectors: c_int, fill: c_int, n: i64, a_type: DataType,
        a: Address, pitch: i64, w_type: DataType, w: Address, compute: DataType, work: Address, bytes: usize,
        host: *mut c_void, host_bytes: usize, status: Address) -> c_int;
});

/// The functions that come in a version for each dtype. They count in 32 bits, and in elements.
#[derive(Debug)]
struct Typed {
    getrf_size: unsafe extern "C" fn(Handle, c_int, c_int, Address, c_int, *mut c_int) -> c_int,
    getrf: unsafe extern "C" fn(
        Handle,
        c_int,
        c_int,
        Address,
        c_int,
        Address,
        Address,
        Address,
    ) -> c_int,
    getrs: unsafe extern "C" fn(
        Handle,
        c_int,
        c_int,
        c_int,
        Address,
        c_int,
        Address,
        Address,
        c_int,
        Address,
    ) -> c_int,
    orgqr_size: unsafe extern "C" fn(
        Handle,
        c_int,
        c_int,
        c_int,
        Address,
        c_int,
        Address,
        *mut c_int,
    ) -> c_int,
    orgqr: unsafe extern "C" fn(
        Handle,
        c_int,
        c_int,
        c_int,
        Address,
        c_int,
        Address,
        Address,
        c_int,
        Address,
    ) -> c_int,
}

const DTYPES: [DType; 4] = [DType::F32, DType::F64, DType::ComplexF32, DType::ComplexF64];

#[derive(Debug)]
struct Library {
    functions: Functions,
    /// For each of `DTYPES`.
    typed: Vec<Typed>,
}

impl Library {
    fn find(newest: usize) -> Option<&'static Self> {
        static FOUND: OnceLock<Option<Library>> = OnceLock::new();
        let load = || {
            // It needs cuBLAS, and must share ours.
            wheels::CUBLAS.load(newest);
            let places =
                |major| wheels::CUSOLVER.in_wheels(major).chain([wheels::CUSOLVER.name(major)]);
            wheels::majors(newest)
                .flat_map(places)
                .find_map(|path| Self::of(wheels::open(&path).ok()?).ok())
        };
        FOUND.get_or_init(load).as_ref()
    }

    fn of(library: &'static libloading::Library) -> Result<Self, libloading::Error> {
        let typed = |(letter, q): (char, &str)| {
            let name =
                |routine: &str, suffix| format!("cusolverDn{letter}{routine}{suffix}").into_bytes();
            // SAFETY: the types are those in cusolverDn.h.
            unsafe {
                Ok(Typed {
                    getrf_size: *library.get(&name("getrf", "_bufferSize")[..])?,
                    getrf: *library.get(&name("getrf", "")[..])?,
                    getrs: *library.get(&name("getrs", "")[..])?,
                    orgqr_size: *library.get(&name(q, "_bufferSize")[..])?,
                    orgqr: *library.get(&name(q, "")[..])?,
                })
            }
        };
        let names = [('S', "orgqr"), ('D', "orgqr"), ('C', "ungqr"), ('Z', "ungqr")];
        let typed = names.into_iter().map(typed).collect::<Result<_, libloading::Error>>()?;
        // SAFETY: as above.
        Ok(Self { functions: unsafe { Functions::find(library) }?, typed })
    }
}

/// A started cuSOLVER. Like the stream, it is never destroyed.
#[derive(Clone, Copy, Debug)]
struct Session {
    library: &'static Library,
    handle: Handle,
    params: Handle,
}

#[derive(Debug)]
pub(crate) struct Solver {
    queue: Queue,
    session: Option<Session>,
    workspace: Option<Buffer>,
    most_kept_bytes: usize,
}

// SAFETY: a handle may be used by one thread at a time, with its context current.
unsafe impl Send for Solver {}

fn succeeded(status: c_int) -> Result<()> {
    match status {
        0 => Ok(()),
        ALLOCATION_FAILED => {
            Err(Error::new(ErrorKind::OutOfMemory, "there is no room for cuSOLVER's work"))
        }
        _ => Err(Error::new(ErrorKind::Driver, format!("cuSOLVER failed with status {status}"))),
    }
}

impl Solver {
    pub fn new(queue: Queue, total_memory: usize) -> Self {
        Self {
            queue,
            session: None,
            workspace: None,
            most_kept_bytes: total_memory / KEPT_WORKSPACE_SHARE,
        }
    }

    /// Whether it beats the templates, and has started. Its SVD is slower than the core's by `Eigh`.
    pub fn takes(&mut self, offer: &RoutineOffer) -> bool {
        let fits = offer.extents[0].saturating_mul(offer.extents[1]) <= c_int::MAX as usize;
        let is_ours = !matches!(
            offer.routine,
            Routine::Svd | Routine::Tridiagonal | Routine::Triangular { .. }
        );
        if self.session.is_none() && is_ours && fits && !offer.suits_groups {
            // A failure is not remembered, since its usual cause is a GPU that is full for now.
            self.session = self.start();
        }
        is_ours && fits && !offer.suits_groups && self.session.is_some()
    }

    fn start(&self) -> Option<Session> {
        let (library, _entered) =
            (Library::find(self.queue.newest_usable)?, self.queue.context.enter().ok()?);
        let (functions, mut handle, mut params) = (&library.functions, null_mut(), null_mut());
        // SAFETY: each call writes one handle, which is either kept or destroyed unused. The stream
        // is never destroyed.
        unsafe {
            succeeded((functions.create)(&mut handle)).ok()?;
            if (functions.set_stream)(handle, self.queue.stream) != 0
                || (functions.create_params)(&mut params) != 0
            {
                (functions.destroy)(handle);
                return None;
            }
        }
        Some(Session { library, handle, params })
    }

    /// Frees what it keeps on the GPU.
    pub fn release(&mut self) {
        self.workspace = None;
    }

    /// Queues the routine for each matrix in turn.
    ///
    /// # Safety
    /// `task` keeps its invariants for `buffers`, and [`takes`](Self::takes) has accepted it.
    pub unsafe fn run(&mut self, task: &Linalg, buffers: &[&Buffer]) -> Result<()> {
        let (session, _entered) =
            (self.session.expect("it has started"), self.queue.context.enter()?);
        let stacks = task.slots.each_ref().map(|slot| slot.as_ref().map(|slot| slot.stack()));
        let call = |index: usize| {
            let address = |stack: &gpuarray_core::internal::Stack| {
                let buffer = buffers[stack.operand.buffer.expect("a stack is in a buffer")];
                buffer.address_of(stack.offset_of(index) * stack.operand.dtype.itemsize(), 0)
            };
            Call {
                session,
                task,
                slots: stacks.each_ref().map(|stack| stack.as_ref().map_or(0, address)),
            }
        };
        // SAFETY: the caller vouches for the task.
        let [bytes, host_bytes] = unsafe { call(0).workspace_bytes() }?;
        let large_enough = self.workspace.take().filter(|kept| kept.bytes >= STATUS_BYTES + bytes);
        let workspace = large_enough
            .map_or_else(|| Buffer::new(self.queue.context, STATUS_BYTES + bytes), Ok)?;
        let mut on_host: Vec<u8> = zeroed(host_bytes)?;
        let ran = (0..task.count()).try_for_each(|index| {
            let call = call(index);
            // SAFETY: the caller vouches for the task, and both workspaces are as large as was asked.
            unsafe {
                call.run((workspace.address, bytes), &mut on_host)?;
                if task.routine == Routine::Eigh {
                    self.finish_eigh(&call, workspace.address)
                } else {
                    Ok(())
                }
            }
        });
        if host_bytes > 0 {
            // Queued work may still use the host's workspace.
            self.queue.context.wait();
        }
        // Dropping a buffer waits for the work that uses it.
        self.workspace = Some(workspace).filter(|kept| kept.bytes <= self.most_kept_bytes);
        ran
    }

    /// Moves any eigenvectors to `b`, and waits to see that the iteration converged.
    ///
    /// # Safety
    /// As for [`Call::run`], whose status is at `status`. The context is current.
    unsafe fn finish_eigh(&self, call: &Call, status: Address) -> Result<()> {
        let ([n, _, right], [a, b, ..], stream) =
            (call.task.extents(), call.slots, self.queue.stream);
        let (bytes, mut failures) = (n * right * call.task.a().dtype.itemsize(), 0i32);
        // SAFETY: both matrices have so many bytes. A copy to memory that is not pinned ends before it
        // returns.
        unsafe {
            if bytes > 0 {
                check(sys::cuMemcpyDtoDAsync_v2(b, a, bytes, stream), "cuMemcpyDtoDAsync")?;
            }
            let to = ptr::from_mut(&mut failures).cast();
            check(sys::cuMemcpyDtoHAsync_v2(to, status, 4, stream), "cuMemcpyDtoHAsync")?;
        }
        if failures == 0 {
            Ok(())
        } else {
            Err(Error::new(ErrorKind::LinAlg, "Eigenvalues did not converge"))
        }
    }
}

/// The routine for one matrix.
struct Call<'a> {
    session: Session,
    task: &'a Linalg,
    /// The matrix's part of each slot, or 0.
    slots: [Address; 4],
}

impl Call<'_> {
    /// The functions and the types for the elements and their real parts.
    fn types(&self) -> (&'static Typed, DataType, DataType) {
        let kind =
            DTYPES.iter().position(|&it| it == self.task.a().dtype).expect("it is one of the four");
        let [own, real] =
            [kind, kind % 2].map(|kind| data_type(DTYPES[kind]).expect("it is a float"));
        (&self.session.library.typed[kind], own, real)
    }

    /// The rows, the columns, those of `b`, and the length of the vector.
    fn extents(&self) -> [c_int; 4] {
        let ([m, n, right], vector) = (self.task.extents(), self.task.slots[2].as_ref());
        [m, n, right, vector.map_or(0, |it| it.extents()[0])].map(|extent| extent as c_int)
    }

    /// On the GPU and on the host.
    ///
    /// # Safety
    /// The slots are those of the task, which cuSOLVER has accepted.
    unsafe fn workspace_bytes(&self) -> Result<[usize; 2]> {
        let (Session { library, handle, params }, (typed, own, real)) =
            (self.session, self.types());
        let ([m, n, right, count], [a, _, vector, _], f) =
            (self.extents(), self.slots, &library.functions);
        let (rows, columns, mut bytes, mut on_host, mut elements) = (m.into(), n.into(), 0, 0, 0);
        // SAFETY: these read no matrix, and write only the sizes.
        #[rustfmt::skip]
        let status = unsafe {
            match self.task.routine {
                Routine::Lu | Routine::Solve => (typed.getrf_size)(handle, n, n, a, n, &mut elements),
                Routine::FormQ => (typed.orgqr_size)(handle, m, n, count, a, m, vector, &mut elements),
                Routine::Cholesky => (f.potrf_size)(handle, params, LOWER, rows, own, a, rows, own, &mut bytes, &mut on_host),
                Routine::Qr => (f.geqrf_size)(handle, params, rows, columns, own, a, rows, own, vector, own, &mut bytes, &mut on_host),
                _ => (f.syevd_size)(handle, params, (right > 0).into(), LOWER, rows, own, a, rows, real, vector, own, &mut bytes, &mut on_host),
            }
        };
        succeeded(status)?;
        Ok([bytes + elements as usize * self.task.a().dtype.itemsize(), on_host])
    }

    /// # Safety
    /// The same, and the workspaces have the sizes that it gave, after room for a status on the GPU.
    unsafe fn run(&self, (spare, bytes): (Address, usize), host: &mut [u8]) -> Result<()> {
        let (Session { library, handle, params }, (typed, own, real)) =
            (self.session, self.types());
        let ([m, n, right, count], [a, b, vector, status], f) =
            (self.extents(), self.slots, &library.functions);
        let (rows, columns, work) = (m.into(), n.into(), spare + STATUS_BYTES as u64);
        let (host_bytes, host) = (host.len(), host.as_mut_ptr().cast());
        let elements = (bytes / self.task.a().dtype.itemsize()) as c_int;
        // SAFETY: each slot is a dense column-major matrix of these extents, and shares no buffer.
        #[rustfmt::skip]
        let status = unsafe {
            match self.task.routine {
                Routine::Lu => (typed.getrf)(handle, n, n, a, n, work, vector, spare),
                Routine::Solve => {
                    succeeded((typed.getrf)(handle, n, n, a, n, work, vector, status))?;
                    (typed.getrs)(handle, NOT_TRANSPOSED, n, right, a, n, vector, b, n, spare)
                }
                Routine::FormQ => (typed.orgqr)(handle, m, n, count, a, m, vector, work, elements, spare),
                Routine::Cholesky => (f.potrf)(handle, params, LOWER, rows, own, a, rows, own, work, bytes, host, host_bytes, status),
                Routine::Qr => (f.geqrf)(handle, params, rows, columns, own, a, rows, own, vector, own, work, bytes, host, host_bytes, spare),
                _ => (f.syevd)(handle, params, (right > 0).into(), LOWER, rows, own, a, rows, real, vector, own, work, bytes, host, host_bytes, spare),
            }
        };
        succeeded(status)
    }
}
