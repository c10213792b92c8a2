//! A backend that wraps another, to impose smaller limits or to fail on demand.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use gpuarray::backend::{Argument, Backend, Grid, KernelInfo, Vocabulary};
use gpuarray::{Device, DeviceInfo, Error, ErrorKind, Result};
use gpuarray_core::internal::{
    Interop, Libraries, ProductOffer, RoutineOffer, Settings, Task, TransformOffer,
};

use crate::support::{self, with_backend};

/// The calls of a backend that can be made to fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Allocation,
    Compile,
    Copy,
    Launch,
}

/// Which calls are to fail, and how.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    /// How many calls succeed first.
    pub after: usize,
    /// Whether every later call fails too.
    pub lasts: bool,
    pub kind: ErrorKind,
}

/// Makes the calls of a rigged device fail. A call that fails does nothing.
#[derive(Clone, Default)]
pub struct Breaker(Arc<Mutex<Damage>>);

#[derive(Default)]
struct Damage {
    fails_launches: bool,
    fault: Option<Fault>,
    first_failed: Option<Call>,
    miscompiled: Option<[&'static str; 2]>,
    compiled: Vec<String>,
}

impl Breaker {
    fn damage(&self) -> MutexGuard<'_, Damage> {
        self.0.lock().unwrap()
    }

    /// While it is on, every launch fails.
    pub fn set(&self, broken: bool) {
        self.damage().fails_launches = broken;
    }

    pub fn arm(&self, fault: Fault) {
        *self.damage() = Damage { fault: Some(fault), ..Damage::default() };
    }

    pub fn repair(&self) {
        self.damage().fault = None;
    }

    /// The first call that has failed since [`Self::arm`].
    pub fn first_failed(&self) -> Option<Call> {
        self.damage().first_failed
    }

    /// Makes the compiler read `wrong` wherever a source has `right`.
    pub fn miscompile(&self, right: &'static str, wrong: &'static str) {
        self.damage().miscompiled = Some([right, wrong]);
    }

    /// The name of each kernel that the backend has been asked to compile.
    pub fn compiled(&self) -> Vec<String> {
        self.damage().compiled.clone()
    }

    fn as_compiled(&self, source: &str, entry: &str) -> String {
        let damage = &mut *self.damage();
        damage.compiled.push(entry.into());
        damage.miscompiled.map_or(source.into(), |[right, wrong]| source.replace(right, wrong))
    }

    fn check(&self, call: Call) -> Result<()> {
        let damage = &mut *self.damage();
        let kind = match &mut damage.fault {
            _ if damage.fails_launches && call == Call::Launch => ErrorKind::Driver,
            None => return Ok(()),
            Some(Fault { after: after @ 1.., .. }) => {
                *after -= 1;
                return Ok(());
            }
            Some(fault) => fault.kind,
        };
        damage.fault.take_if(|fault| !fault.lasts);
        damage.first_failed.get_or_insert(call);
        Err(Error::new(kind, format!("the test broke this call: {call:?}")))
    }
}

/// A private device `id` whose properties `limit` has changed.
pub fn rigged(id: &str, limit: fn(&mut DeviceInfo)) -> (Device, Breaker) {
    rigged_with(id, limit, support::settings())
}

pub fn without_f64(id: &str) -> Device {
    rigged(id, |info| info.has_f64 = false).0
}

pub fn rigged_with(id: &str, limit: fn(&mut DeviceInfo), settings: Settings) -> (Device, Breaker) {
    let breaker = Breaker::default();
    let device = with_backend!(id, inner => {
        let (mut info, (kernels, numbers)) = (inner.info(), Default::default());
        limit(&mut info);
        let backend = Rigged { inner, info, breaker: breaker.clone(), kernels, numbers };
        Device::with_settings(backend, settings)
    });
    (device, breaker)
}

struct Rigged<B: Backend> {
    inner: B,
    info: DeviceInfo,
    breaker: Breaker,
    /// Every kernel is kept, so that compiling one again takes no time.
    kernels: Vec<B::Kernel>,
    numbers: HashMap<String, usize>,
}

impl<B: Backend> Rigged<B> {
    /// Makes the compiler forget what the device is said to lack.
    fn without_what_it_lacks(&self, source: &str) -> String {
        let info = &self.info;
        let lacking = [
            (info.has_f64, "#undef cl_khr_fp64\n#undef GA_NVIDIA_ADDS_F64\n#define double none\n"),
            (info.has_64_bit_atomics, "#undef cl_khr_int64_base_atomics\n"),
        ];
        let lacking = lacking.iter().filter(|(has, _)| !has && info.backend == "opencl");
        lacking.map(|(_, text)| *text).chain([source]).collect()
    }
}

impl<B: Backend> Backend for Rigged<B> {
    type Buffer = B::Buffer;
    type Kernel = usize;

    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn prelude(&self, vocabulary: Vocabulary) -> &str {
        self.inner.prelude(vocabulary)
    }

    fn allocate(&mut self, bytes: usize) -> Result<B::Buffer> {
        self.breaker.check(Call::Allocation)?;
        self.inner.allocate(bytes)
    }

    fn upload(&mut self, buffer: &B::Buffer, offset: usize, data: &[u8]) -> Result<()> {
        self.breaker.check(Call::Copy)?;
        self.inner.upload(buffer, offset, data)
    }

    fn download(&mut self, buffer: &B::Buffer, offset: usize, data: &mut [u8]) -> Result<()> {
        self.breaker.check(Call::Copy)?;
        self.inner.download(buffer, offset, data)
    }

    fn compile(&mut self, source: &str, entry: &str) -> Result<(usize, Option<Vec<u8>>)> {
        self.breaker.check(Call::Compile)?;
        let source = &self.breaker.as_compiled(source, entry);
        if !self.numbers.contains_key(source) {
            let (kernel, _) = self.inner.compile(&self.without_what_it_lacks(source), entry)?;
            self.numbers.insert(source.into(), self.kernels.len());
            self.kernels.push(kernel);
        }
        Ok((self.numbers[source], None))
    }

    unsafe fn load(&mut self, _: &[u8], _: &str) -> Result<usize> {
        unreachable!("it gives no binaries")
    }

    fn inspect(&mut self, &kernel: &usize) -> Result<KernelInfo> {
        self.inner.inspect(&self.kernels[kernel])
    }

    unsafe fn launch(
        &mut self,
        &kernel: &usize,
        grid: Grid,
        arguments: &[Argument<B::Buffer>],
    ) -> Result<()> {
        assert!(grid.group_shape().iter().product::<usize>() <= self.info.max_group_size);
        self.breaker.check(Call::Launch)?;
        // SAFETY: the caller's promise is passed on.
        unsafe { self.inner.launch(&self.kernels[kernel], grid, arguments) }
    }

    fn synchronize(&mut self) -> Result<()> {
        self.inner.synchronize()
    }

    fn trim(&mut self) {
        self.inner.trim();
    }

    fn interop(&self) -> Option<&dyn Interop<B::Buffer>> {
        self.inner.interop()
    }

    fn libraries(&mut self) -> Option<&mut dyn Libraries<B::Buffer>> {
        Some(self)
    }
}

impl<B: Backend> Libraries<B::Buffer> for Rigged<B> {
    fn takes_product(&mut self, product: &ProductOffer) -> bool {
        self.inner.libraries().is_some_and(|inner| inner.takes_product(product))
    }

    fn reads_matrices(&mut self, extents: [usize; 2], strides: &[isize]) -> bool {
        self.inner.libraries().is_some_and(|inner| inner.reads_matrices(extents, strides))
    }

    fn has_transforms(&mut self) -> bool {
        self.inner.libraries().is_some_and(|inner| inner.has_transforms())
    }

    fn takes_transform(&mut self, transform: &TransformOffer) -> bool {
        self.inner.libraries().is_some_and(|inner| inner.takes_transform(transform))
    }

    fn takes_routine(&mut self, routine: &RoutineOffer) -> bool {
        self.inner.libraries().is_some_and(|inner| inner.takes_routine(routine))
    }

    fn name_for(&mut self, task: &Task) -> Option<&'static str> {
        self.inner.libraries()?.name_for(task)
    }

    unsafe fn run(&mut self, task: &Task, buffers: &[&B::Buffer]) -> Option<Result<()>> {
        if let Err(error) = self.breaker.check(Call::Launch) {
            return Some(Err(error));
        }
        // SAFETY: the caller's promise is passed on.
        unsafe { self.inner.libraries()?.run(task, buffers) }
    }
}
