//! Compiles the generated CUDA with NVRTC, which needs no GPU.
//!
//! These tests pass idly where NVRTC is missing, unless `GPUARRAY_TEST_NVRTC` is set.

use gpuarray::backend::{Argument, Backend, Grid, KernelInfo, Vocabulary};
use gpuarray::{Array, DType, Device, DeviceInfo, Operand, ReduceOptions, Result, Ufunc, s};
use gpuarray_core::internal::Settings;
use gpuarray_cuda::Compiler;

use crate::support;

/// An H100 that compiles every kernel and runs none.
struct CompileOnly(Compiler);

impl Backend for CompileOnly {
    type Buffer = ();
    type Kernel = ();

    fn info(&self) -> DeviceInfo {
        let mut info = DeviceInfo::default();
        (info.id, info.has_f64, info.compute_units) = ("nvrtc".into(), true, 132);
        (info.total_memory, info.largest_buffer, info.local_memory) =
            (80 << 30, 80 << 30, 48 << 10);
        (info.backend, info.has_64_bit_atomics) = ("cuda".into(), true);
        (info.has_warps, info.groups_may_wait) = (true, true);
        (info.max_group_size, info.max_group_shape) = (1024, [1024, 1024, 64]);
        (info.max_groups, info.max_argument_bytes) = ([i32::MAX as usize, 65535, 65535], 4096);
        info
    }

    fn prelude(&self, vocabulary: Vocabulary) -> &str {
        gpuarray_cuda::prelude(vocabulary)
    }

    fn allocate(&mut self, _: usize) -> Result<()> {
        Ok(())
    }

    fn upload(&mut self, (): &(), _: usize, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn download(&mut self, (): &(), _: usize, _: &mut [u8]) -> Result<()> {
        Ok(())
    }

    fn compile(&mut self, source: &str, _: &str) -> Result<((), Option<Vec<u8>>)> {
        assert!(self.0.compile(source)?.starts_with(b"\x7fELF"));
        Ok(((), None))
    }

    unsafe fn load(&mut self, _: &[u8], _: &str) -> Result<()> {
        Ok(())
    }

    fn inspect(&mut self, (): &()) -> Result<KernelInfo> {
        let mut info = KernelInfo::default();
        (info.max_group_size, info.preferred_group_multiple) = (1024, 32);
        Ok(info)
    }

    unsafe fn launch(&mut self, (): &(), _: Grid, _: &[Argument<()>]) -> Result<()> {
        Ok(())
    }

    fn synchronize(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Runs `program`, which must compile at least `kernels` kernels.
pub fn compiles(kernels: u64, program: impl Fn(Device) -> Result<()>) {
    compiles_with(support::settings(), kernels, program);
}

pub fn compiles_with(settings: Settings, kernels: u64, program: impl Fn(Device) -> Result<()>) {
    match Compiler::new(90, 13_000) {
        Ok(compiler) => {
            let device = Device::with_settings(CompileOnly(compiler), settings);
            program(device).unwrap();
            assert!(device.stats().compiles() >= kernels, "{:?}", device.stats());
        }
        Err(error) => assert!(std::env::var_os("GPUARRAY_TEST_NVRTC").is_none(), "{error}"),
    }
}

#[test]
fn every_operation_and_cast_compiles_for_every_dtype() {
    compiles(DType::ALL.len() as u64, |device| {
        for &dtype in DType::ALL {
            let (a, b) = (device.empty(8, dtype)?, device.empty(8, dtype)?);
            let (both, powers) = ([&a, &b].map(Operand::from), device.empty(8, DType::I32)?);
            let results = Ufunc::all().flat_map(|ufunc| match ufunc {
                Ufunc::Ldexp => ufunc.call(&[(&a).into(), (&powers).into()]),
                _ => ufunc.call(&both[..ufunc.nin()]),
            });
            let results = results.flatten().chain(DType::ALL.iter().map(|&to| a.astype(to)));
            // Joined into one expression, they share a few kernels.
            results.reduce(|all, next| all.logical_xor(next)).unwrap().eval()?;
        }
        Ok(())
    });
}

#[test]
fn folds_that_loop_compile() {
    compiles(8, |device| {
        let (x, whole) = (device.empty((3, 100), DType::F16)?, device.empty(100, DType::I64)?);
        let options = ReduceOptions::default().initial(1).mask(&whole);
        Ufunc::Pow.reduce_with(&x, 1, options)?.eval()?;
        Ufunc::Subtract.accumulate(&x, 1)?.eval()?;
        Ufunc::Multiply.reduceat(&x, [0, 90], 1)?.eval()?;
        Ufunc::Gcd.reduce(&whole, 0)?.eval()?;
        Ufunc::Gcd.accumulate(&whole, 0)?.eval()?;
        whole.at(s![[0, 0]]).apply(Ufunc::Lcm, 6)?;
        whole.eval()
    });
}

#[test]
fn kernels_compiled_side_by_side_are_those_compiled_apart() {
    compiles(0, |_| {
        let compiler = Compiler::new(90, 13_000)?;
        let source = |vocabulary, body| {
            let prelude = gpuarray_cuda::prelude(vocabulary);
            format!("{prelude}KERNEL void k(float* x) {{ {body}; }}")
        };
        // Only a user's kernel may need all that NVRTC declares.
        let texture = "*x = tex1Dfetch<float>((cudaTextureObject_t)x, 0)";
        let sources = [
            source(Vocabulary::Templates, "*x = 1"),
            source(Vocabulary::Whole, texture),
            source(Vocabulary::Templates, "*x = missing"),
        ];
        let images = std::thread::scope(|scope| {
            let threads =
                sources.each_ref().map(|text| scope.spawn(|| compiler.compile(text).ok()));
            threads.map(|thread| thread.join().unwrap())
        });
        assert_eq!(images.each_ref().map(Option::is_some), [true, true, false]);
        assert!(images == sources.map(|source| compiler.compile(&source).ok()));
        Ok(())
    });
}

#[test]
fn every_template_compiles_with_narrow_and_wide_indices() {
    compiles(28, |device| {
        for (side, dtype) in [(4096, DType::F16), (4096, DType::ComplexF64), (65_536, DType::U8)] {
            let a = device.empty((side, side), dtype)?;
            let short = a.reshape((-1, 2))?;
            let results: [Array; 8] = [
                &a + 1,
                a.flip(1)? + 1,
                &a + a.transpose(),
                a.var(0, 1)?,
                a.argmax(1)?,
                a.nanmean(..)?,
                a.nanmax(..)?,
                short.prod_as(1, dtype)?,
            ];
            results.into_iter().try_for_each(|result| result.eval())?;
        }
        Ok(())
    });
}
