//! Hand-written kernels: the vocabulary, launches, arguments and messages.

use std::f64::consts;

use gpuarray::DType::{self, BF16, F16, F32, F64, I32, I64, U32, U64};
use gpuarray::kernel::{Grid, Parameter, RawKernel, Source};
use gpuarray::{Array, Complex, Device, ErrorKind, Result, s};
use gpuarray_core::internal::Settings;

use crate::support::{self, assert_identical, compiling_devices};
use crate::{nvrtc, rigged};

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

fn numbers(array: &Array) -> Vec<f64> {
    array.astype(F64).to_vec().unwrap()
}

/// Each thread records the twelve numbers that place it.
fn places(device: Device) -> Result<RawKernel> {
    let source = "#include \"cluda.h\"
        KERNEL void places(GLOBAL_MEM ga_uint *out) {
          ga_size x = GID_0 * LDIM_0 + LID_0, y = GID_1 * LDIM_1 + LID_1, z = GID_2 * LDIM_2 + LID_2;
          out += 12 * ((z * GDIM_1 * LDIM_1 + y) * GDIM_0 * LDIM_0 + x);
          out[0] = LID_0; out[1] = LID_1; out[2] = LID_2;
          out[3] = GID_0; out[4] = GID_1; out[5] = GID_2;
          out[6] = LDIM_0; out[7] = LDIM_1; out[8] = LDIM_2;
          out[9] = GDIM_0; out[10] = GDIM_1; out[11] = GDIM_2;
        }";
    RawKernel::new(device, source, "places", [Parameter::output("out", U32)])
}

#[test]
fn threads_know_their_place_along_three_axes() -> Result<()> {
    for device in compiling_devices() {
        let mut grids = vec![Grid::new([2, 3, 5], [7, 4, 6]), Grid::new([1, 3], [1, 2])];
        if device.info().max_groups[1] > 70_000 && !support::is_simulator(&device) {
            grids.push(Grid::new([1, 70_000], [1, 2]));
        }
        let kernel = places(device)?;
        for grid in grids {
            let (groups, shape) = (grid.groups(), grid.group_shape());
            let [nx, ny, nz] = [0, 1, 2].map(|axis| groups[axis] * shape[axis]);
            let out = device.empty((nx * ny * nz, 12), U32)?;
            // SAFETY: `out` has a row for each thread.
            unsafe { kernel.launch_on(grid, &out) }?;
            let want = (0..nx * ny * nz).flat_map(|i| {
                let at = [i % nx, i / nx % ny, i / nx / ny];
                let (local, group) =
                    ([0, 1, 2].map(|k| at[k] % shape[k]), [0, 1, 2].map(|k| at[k] / shape[k]));
                [local, group, shape, groups].concat()
            });
            assert!(
                out.to_vec::<u32>()?.into_iter().eq(want.map(|n| n as u32)),
                "{grid:?} on {device}"
            );
        }
    }
    Ok(())
}

const CONSTANTS: [(&str, f64); 23] = [
    ("M_E", consts::E),
    ("M_LOG2E", consts::LOG2_E),
    ("M_LOG10E", consts::LOG10_E),
    ("M_LN2", consts::LN_2),
    ("M_LN10", consts::LN_10),
    ("M_PI", consts::PI),
    ("M_PI_2", consts::FRAC_PI_2),
    ("M_PI_4", consts::FRAC_PI_4),
    ("M_1_PI", consts::FRAC_1_PI),
    ("M_2_PI", consts::FRAC_2_PI),
    ("M_2_SQRTPI", consts::FRAC_2_SQRT_PI),
    ("M_SQRT2", consts::SQRT_2),
    ("M_SQRT1_2", consts::FRAC_1_SQRT_2),
    ("MAXFLOAT", f32::MAX as f64),
    ("INFINITY", f64::INFINITY),
    ("HUGE_VALF", f64::INFINITY),
    ("HUGE_VAL", f64::INFINITY),
    ("isnan(NAN) != 0", 1.0),
    ("out != NULL", 1.0),
    ("(ga_size)-1", u64::MAX as f64),
    ("(ga_ssize)-1 * sizeof(ga_ssize) == (ga_size)-8 && (ga_ssize)-1 < 0", 1.0),
    // A tie, which goes to the even neighbour.
    ("ga_half2float(ga_float2half(2051))", 2052.0),
    ("ga_bfloat2float(ga_float2bfloat(259))", 260.0),
];

fn constants(device: Device) -> Result<RawKernel> {
    let stores: String = CONSTANTS.iter().map(|(name, _)| format!("*out++ = {name};\n")).collect();
    let source = format!(
        "KERNEL void constants(GLOBAL_MEM ga_double *out, GLOBAL_MEM ga_half *h) {{
           {stores} *out = GA_WARP_SIZE;
           store_half(h + 1, load_half(h) * 3);
         }}"
    );
    RawKernel::new(
        device,
        &source,
        "constants",
        [Parameter::output("out", F64), Parameter::in_out("h", F16)],
    )
}

#[test]
fn constants_and_half_helpers_have_their_values() -> Result<()> {
    for device in compiling_devices() {
        let (kernel, out) = (constants(device)?, device.empty(CONSTANTS.len() + 1, F64)?);
        let halves = device.full(2, 1.5, F16)?;
        // SAFETY: one thread fills `out`, and writes the second of `halves`.
        unsafe { kernel.launch_on(Grid::new([1], [1]), (&out, &halves)) }?;
        let warp = ("GA_WARP_SIZE", kernel.info().preferred_group_multiple as f64);
        for (got, (name, want)) in
            numbers(&out).into_iter().zip(CONSTANTS.into_iter().chain([warp]))
        {
            assert_eq!(got, want, "{name} on {device}");
        }
        assert_eq!(numbers(&halves), [1.5, 4.5]);
    }
    Ok(())
}

/// Stores a scalar of each dtype into an array of that dtype.
fn every_type(device: Device) -> Result<RawKernel> {
    let (mut declared, mut stores, mut parameters) = (Vec::new(), String::new(), Vec::new());
    for (k, &dtype) in DType::ALL.iter().enumerate() {
        declared.push(format!("GLOBAL_MEM {0} *a{k}, {0} s{k}", dtype.c_name()));
        stores += &format!("*a{k} = s{k};");
        parameters.push(Parameter::output(format!("a{k}"), dtype));
        parameters.push(Parameter::scalar(format!("s{k}"), dtype));
    }
    let source = format!("KERNEL void every_type({}) {{ {stores} }}", declared.join(", "));
    RawKernel::new(device, &source, "every_type", parameters)
}

#[test]
fn arrays_and_scalars_of_every_dtype_arrive() -> Result<()> {
    let value = |dtype: DType| -> gpuarray::Scalar {
        if dtype.kind() == gpuarray::Kind::Complex {
            Complex::new(1.5, -2.0).into()
        } else {
            (100 + dtype.itemsize()).into()
        }
    };
    for device in compiling_devices() {
        let arrays: Vec<_> =
            DType::ALL.iter().map(|&dtype| device.empty(1, dtype).unwrap()).collect();
        let arguments: Vec<_> =
            arrays.iter().flat_map(|a| [a.into(), value(a.dtype()).into()]).collect();
        // SAFETY: one thread writes the one element of each array.
        unsafe { every_type(device)?.launch_on(Grid::new([1], [1]), arguments) }?;
        for array in &arrays {
            assert_identical(
                array,
                &support::cpu().full(1, value(array.dtype()), array.dtype())?,
                "scalar",
            );
        }
    }
    Ok(())
}

/// The atomics' types, each with a first value that makes a count cross zero or carry.
const ATOMICS: [(char, DType, i64); 7] = [
    ('i', I32, -20),
    ('I', U32, (1 << 31) - 20),
    ('l', I64, -20),
    ('L', U64, (1 << 32) - 20),
    ('e', F16, -20),
    ('f', F32, -20),
    ('d', F64, (1 << 32) - 20),
];
const CONTENDERS: usize = 64;

/// Each thread adds 1 to a cell and swaps its number into another, in both memories. The four
/// columns of `seen` start with the cells, and go on with the old values that the threads got.
fn atomics(device: Device, letter: char, dtype: DType) -> Result<RawKernel> {
    let (name, convert) = (dtype.c_name(), if dtype == F16 { "ga_float2half" } else { "" });
    let source = format!(
        "KERNEL void atomics(GLOBAL_MEM {name} *seen, ga_long first) {{
           LOCAL_MEM {name} cells[2];
           {name} one = {convert}(1), mine = {convert}(first + 1 + (ga_long)LID_0);
           if (LID_0 < 2) cells[LID_0] = seen[2 + LID_0];
           local_barrier();
           GLOBAL_MEM {name} *old = seen + 4 * (LID_0 + 1);
           old[0] = atom_add_{letter}g(&seen[0], one);
           old[1] = atom_xchg_{letter}g(&seen[1], mine);
           old[2] = atom_add_{letter}l(&cells[0], one);
           old[3] = atom_xchg_{letter}l(&cells[1], mine);
           local_barrier();
           if (LID_0 < 2) seen[2 + LID_0] = cells[LID_0];
         }}"
    );
    RawKernel::new(
        device,
        &source,
        "atomics",
        [Parameter::in_out("seen", dtype), Parameter::scalar("first", I64)],
    )
}

#[test]
fn every_atomic_gives_the_old_value() -> Result<()> {
    for device in compiling_devices() {
        for (letter, dtype, first) in ATOMICS {
            let seen = support::cpu().full((CONTENDERS + 1, 4), first, dtype)?.to_device(device)?;
            // SAFETY: `seen` has a row for each thread, after that of the cells.
            unsafe {
                atomics(device, letter, dtype)?
                    .launch_on(Grid::new([1], [CONTENDERS]), (&seen, first))
            }?;
            let seen = seen.to_device(support::cpu())?;
            let want: Vec<_> = (first..=first + CONTENDERS as i64).map(|n| n as f64).collect();
            for column in numbers(&seen.transpose().sort(1)?).chunks(want.len()) {
                assert_eq!(column, want, "{letter} on {device}");
            }
            assert_eq!(numbers(&seen.index(s![0, ..;2])?), [want[CONTENDERS]; 2]);
        }
    }
    Ok(())
}

/// Reverses each group's elements through dynamic local memory, and adds its first.
fn reverse(device: Device) -> Result<RawKernel> {
    let source = "# include <cluda.h> // as some write it
        WITHIN_KERNEL ga_int mirrored(LOCAL_MEM_ARG ga_int *tile) { return tile[LDIM_0 - 1 - LID_0]; }
        KERNEL void reverse(GLOBAL_MEM ga_int *x GA_DECL_SHARED_PARAM(ga_int, tile)) {
          GA_DECL_SHARED_BODY(ga_int, tile)
          LOCAL_MEM ga_int first[1];
          x += GID_0 * LDIM_0 + LID_0;
          tile[LID_0] = *x;
          if (LID_0 == 0) first[0] = *x;
          local_barrier();
          *x = mirrored(tile) + first[0];
        }";
    RawKernel::new(device, source, "reverse", [Parameter::in_out("x", I32)])
}

#[test]
fn local_memory_is_sized_at_the_launch() -> Result<()> {
    for device in compiling_devices() {
        let kernel = reverse(device)?;
        let most = device.info().local_memory - kernel.info().local_memory;
        for (threads, bytes) in [(3, 12), (100, 400), (100, most)] {
            let x = support::pattern(device, &[5, threads], I32, 1);
            let want = x.flip(1)? + x.index(s![.., ..1])?;
            // SAFETY: `x` and the local array have an element for each thread.
            unsafe { kernel.launch_on(Grid::new([5], [threads]).with_local_bytes(bytes), &x) }?;
            assert_identical(&x, &want, "reversed");
        }
    }
    Ok(())
}

/// `y = x + 1`, on the first `n` elements of their buffers.
fn increment(device: Device) -> Result<RawKernel> {
    let source = "KERNEL void increment(GLOBAL_MEM int *y, GLOBAL_MEM const int *x, ga_size n) {
          ga_size i = (ga_size)GID_0 * LDIM_0 + LID_0;
          if (i < n) y[i] = x[i] + 1;
        }";
    let parameters =
        [Parameter::output("y", I32), Parameter::input("x", I32), Parameter::scalar("n", U64)];
    RawKernel::new(device, source, "increment", parameters)
}

#[test]
fn a_launch_by_n_covers_all_n() -> Result<()> {
    for device in compiling_devices() {
        let kernel = increment(device)?;
        for n in [0, 1, 257, if support::is_simulator(&device) { 3000 } else { 5_000_001 }] {
            let x = device.zeros(n, I32)?;
            // SAFETY: `x` has `n` elements.
            unsafe { kernel.launch(n, (&x, &x, n)) }?;
            assert!(x.to_vec::<i32>()? == vec![1; n], "{n} on {device}");
        }
        let info = kernel.info();
        assert!((1..=device.info().max_group_size).contains(&info.max_group_size), "{info:?}");
        assert_eq!(kernel.grid_for(1).group_shape()[0], info.preferred_group_multiple);
    }
    Ok(())
}

#[test]
fn deferred_arrays_keep_their_meaning() -> Result<()> {
    for device in compiling_devices() {
        let kernel = increment(device)?;
        // SAFETY: every array below starts its buffer, which has 8 elements.
        let launch = |y: &Array, x: &Array| unsafe { kernel.launch(6, (y, x, 6)) };
        let y = device.from_slice(&[1; 8])?;
        // One reader is evaluated before the write, and for the others `y` is copied.
        let small = y.index(s![..2])? * 10;
        launch(&y, &y)?;
        let (large, copy, input) = (&y * 10, y.copy(), &y * 100);
        launch(&y, &input)?;
        let later = &y * 10;
        launch(&y.view(), &y)?;
        assert_eq!(y.to_vec::<i32>()?, [202, 202, 202, 202, 202, 202, 1, 1]);
        let firsts = [small, large, copy, input, later].map(|a| a.to_vec::<i32>().unwrap()[0]);
        assert_eq!(firsts, [10, 20, 2, 200, 2010], "on {device}");
    }
    Ok(())
}

#[test]
fn one_storage_can_be_written_through_two_parameters() -> Result<()> {
    let source = "KERNEL void both(GLOBAL_MEM int *a, GLOBAL_MEM char *b, ga_size offset) {
          a[0] = 7; *(GLOBAL_MEM int *)(b + offset) = 9;
        }";
    for device in compiling_devices() {
        let parameters = [
            Parameter::output("a", I32),
            Parameter::output("b", I32),
            Parameter::scalar("offset", U64),
        ];
        let (kernel, x) =
            (RawKernel::new(device, source, "both", parameters)?, device.from_slice(&[1, 2, 3])?);
        let (before, flipped) = (x.copy(), x.flip(0)?);
        // SAFETY: one thread writes the first element of each view.
        unsafe { kernel.launch_on(Grid::new([1], [1]), (&x, &flipped, flipped.byte_offset())) }?;
        assert_eq!((x.to_vec::<i32>()?, before.to_vec::<i32>()?), (vec![7, 2, 9], vec![1, 2, 3]));
    }
    Ok(())
}

#[test]
fn bad_arguments_and_grids_are_refused_and_write_nothing() -> Result<()> {
    for device in compiling_devices() {
        let (kernel, x, info) = (increment(device)?, device.from_slice(&[5])?, device.info());
        let (read_only, elsewhere) = (x.broadcast_to(1)?, support::cpu().zeros(1, I32)?);
        let one = Grid::new([1], [1]);
        let grids = [
            (Grid::new([1], [0]), "no threads"),
            (Grid::new([1], [usize::MAX]), "exceeds the limit"),
            (Grid::new([1, 1], [info.max_group_shape[0], 2]), "threads"),
            (Grid::new([1, 1, info.max_groups[2] + 1], [1; 3]), "groups exceed"),
            (one.with_local_bytes(info.local_memory + 1), "local memory"),
            (one.with_local_bytes(usize::MAX), "local memory"),
        ];
        // SAFETY: each array has the one element that the kernel touches.
        unsafe {
            assert_fails(kernel.launch(1, (&x, &x)), ErrorKind::Value, "(y, x, n), but got 2");
            assert_fails(kernel.launch(1, (&x, x.astype(BF16), 1)), ErrorKind::DType, "`x`");
            assert_fails(kernel.launch(1, (&x, &x, -1)), ErrorKind::Overflow, "`n`");
            assert_fails(kernel.launch(1, (&read_only, &x, 1)), ErrorKind::ReadOnly, "`y`");
            assert_fails(kernel.launch(1, (&elsewhere, &elsewhere, 1)), ErrorKind::Device, "cpu");
            assert_fails(kernel.launch(usize::MAX, (&x, &x, 1)), ErrorKind::Value, "groups exceed");
            for (grid, words) in grids {
                assert_fails(kernel.launch_on(grid, (&x, &x, 1)), ErrorKind::Value, words);
            }
        }
        assert_eq!((x.item::<i32>()?, device.stats().launches()), (5, 0));
    }
    Ok(())
}

#[test]
fn a_spec_that_differs_from_the_source_is_refused() -> Result<()> {
    let source = "KERNEL void idle(ga_long a, ga_long b) {} KERNEL void bare() {}";
    for device in compiling_devices() {
        // SAFETY: the kernel has no parameters, and does nothing.
        unsafe { RawKernel::new(device, source, "bare", [])?.launch(1, ()) }?;
        let declare = |dtypes: &[DType]| {
            let scalar = |(k, &dtype)| Parameter::scalar_or(format!("s{k}"), dtype, 0);
            RawKernel::new(device, source, "idle", dtypes.iter().enumerate().map(scalar))
        };
        assert_fails(declare(&[I64; 5000]), ErrorKind::Value, "40000 bytes");
        assert_fails(
            RawKernel::new(device, source, "absent", []),
            ErrorKind::Compile,
            "no kernel \"absent\"",
        );
        assert_fails(RawKernel::new(device, source, "a\0", []), ErrorKind::Value, "identifier");
        let mistakes =
            [(&[I64][..], "2 parameters"), (&[I64; 3], "2 parameters"), (&[I64, I32], "4 bytes")];
        // CUDA before 12.4 tells nothing, and PoCL does not know the size of a typedef.
        let checked = match declare(&[I64; 2])?.info().parameter_bytes {
            None if device.info().backend == "cuda" => 0,
            None if support::is_slow_to_compile(&device) => 2,
            _ => mistakes.len(),
        };
        for (dtypes, words) in mistakes.into_iter().take(checked) {
            // SAFETY: this driver checks the parameters, so nothing is launched.
            let launched = declare(dtypes).and_then(|kernel| unsafe { kernel.launch(1, ()) });
            assert_fails(launched, ErrorKind::Value, words);
        }
    }
    Ok(())
}

#[test]
fn a_launch_by_n_respects_a_small_device() -> Result<()> {
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let (device, _) =
            rigged::rigged(id, |info| (info.max_group_size, info.max_group_shape) = (64, [64; 3]));
        let x = device.from_slice(&[0; 300])?;
        // SAFETY: `x` has 300 elements.
        unsafe { increment(device)?.launch(300, (&x, &x, 300)) }?;
        assert_eq!(x.to_vec::<i32>()?, [1; 300]);
    }
    Ok(())
}

#[test]
fn only_the_kernels_true_limit_refuses_a_group() -> Result<()> {
    for device in compiling_devices() {
        let n = device.info().max_group_size.min(device.info().max_group_shape[0]);
        let x = device.zeros(n, I32)?;
        // SAFETY: `x` has `n` elements.
        unsafe { increment(device)?.launch_on(Grid::new([1], [n]), (&x, &x, n)) }?;
        assert_eq!(x.to_vec::<i32>()?, vec![1; n]);
        if device.info().backend == "cuda" {
            let source = Source::cuda("extern \"C\" __global__ void __launch_bounds__(64) k() {}");
            let bounded = RawKernel::new(device, source, "k", [])?;
            assert_eq!(bounded.grid_for(1000), Grid::new([16], [64]));
            // SAFETY: the kernel does nothing.
            let launched = unsafe { bounded.launch_on(Grid::new([1], [128]), ()) };
            assert_fails(launched, ErrorKind::Value, "the kernel's limit, 64");
        }
    }
    Ok(())
}

const CUDA: &str = "typedef int ga_half; // no prelude is in the way
    template <int N> __device__ int constant() { return N; }
    extern \"C\" __global__ void native(int *x) { x[threadIdx.x] = constant<7>(); }";
const OPENCL: &str = "typedef int ga_half; // no prelude is in the way
    __kernel void native(__global int *x) { x[get_global_id(0)] = 6 + get_work_dim(); }";

#[test]
fn native_source_runs_only_on_its_own_backend() -> Result<()> {
    for device in support::devices() {
        for (backend, source) in [("cuda", Source::cuda(CUDA)), ("opencl", Source::opencl(OPENCL))]
        {
            let kernel = RawKernel::new(device, source, "native", [Parameter::output("x", I32)]);
            if device.info().backend == backend {
                let x = device.empty(2, I32)?;
                // SAFETY: `x` has an element for each thread.
                unsafe { kernel?.launch_on(Grid::new([1], [2]), &x) }?;
                assert_eq!(x.to_vec::<i32>()?, [7, 7]);
            } else if device.info().backend == "cpu" {
                assert_fails(
                    kernel,
                    ErrorKind::Unsupported,
                    "`Elementwise`, `Reduction` or `Computation`",
                );
            } else {
                assert_fails(kernel, ErrorKind::Unsupported, &format!("for the {backend} backend"));
            }
        }
    }
    Ok(())
}

/// Checks that the compiler found a mistake at `line` of the text called `file`.
#[track_caller]
pub fn assert_mistake_at<T: std::fmt::Debug>(result: Result<T>, file: &str, line: usize) {
    let error = result.unwrap_err();
    let places = [format!("{file}:{line}:"), format!("{file}({line})")];
    let is_placed = places.iter().any(|place| error.to_string().contains(place));
    assert!(error.kind() == ErrorKind::Compile && is_placed, "{error:?}");
    // The library's own text adds no message to the user's.
    assert!(error.to_string().lines().count() < 10, "{error}");
}

#[test]
fn messages_count_the_users_lines() {
    let check = |device: Device| {
        let text = "// first\r\n#include \"cluda.h\"\n\nKERNEL void k(GLOBAL_MEM int *x) {\n  *x = unknown;\n}";
        let native = if device.info().backend == "cuda" { Source::cuda } else { Source::opencl };
        for source in [text.into(), native(text)] {
            assert_mistake_at(RawKernel::new(device, source, "k", []), "source", 5);
        }
    };
    compiling_devices().into_iter().for_each(check);
    nvrtc::compiles(0, |device| {
        check(device);
        Ok(())
    });
}

#[test]
fn kernels_are_cached_and_counted() -> Result<()> {
    for id in support::device_ids().iter().filter(|id| *id != "cpu") {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings { cache_dir: Some(folder.path().into()), ..support::settings() };
        for want in [(1, 0), (0, 1)] {
            let device = support::private(id, settings.clone());
            let x = device.from_slice(&[0])?;
            for _ in 0..3 {
                // SAFETY: `x` has one element.
                unsafe { increment(device)?.launch(1, (&x, &x, 1)) }?;
            }
            let stats = device.stats();
            assert_eq!(((stats.compiles(), stats.cache_loads()), stats.launches()), (want, 3));
            assert_eq!(x.item::<i32>()?, 3);
        }
    }
    Ok(())
}

#[test]
fn the_vocabulary_compiles_with_nvrtc() {
    nvrtc::compiles(12, |device| {
        [places, constants, every_type, reverse]
            .iter()
            .try_for_each(|make| make(device).map(drop))?;
        ATOMICS
            .iter()
            .try_for_each(|&(letter, dtype, _)| atomics(device, letter, dtype).map(drop))?;
        RawKernel::new(device, Source::cuda(CUDA), "native", [Parameter::output("x", I32)])
            .map(drop)
    });
}
