//! Loads NVRTC and calls it. GPUs may need different versions.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{iter, mem, ptr};

use gpuarray_core::{Error, ErrorKind, Result};

use crate::functions::functions;
use crate::wheels;

/// `NVRTC_ERROR_OUT_OF_MEMORY`.
const OUT_OF_MEMORY: c_int = 1;

/// `nvrtcProgram`.
type Handle = *mut c_void;
type Measure = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type Fetch = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

// As `nvrtc.h` has them.
functions!(Functions {
    error_string = nvrtcGetErrorString(status: c_int) -> *const c_char;
    version = nvrtcVersion(major: *mut c_int, minor: *mut c_int) -> c_int;
    target_count = nvrtcGetNumSupportedArchs(count: *mut c_int) -> c_int;
    targets = nvrtcGetSupportedArchs(targets: *mut c_int) -> c_int;
    create = nvrtcCreateProgram(program: *mut Handle, source: *const c_char, name: *const c_char,
        header_count: c_int, headers: *const c_void, header_names: *const c_void) -> c_int;
    destroy = nvrtcDestroyProgram(program: *mut Handle) -> c_int;
    compile = nvrtcCompileProgram(program: Handle, count: c_int,
        options: *const *const c_char) -> c_int;
    log_size = nvrtcGetProgramLogSize(program: Handle, size: *mut usize) -> c_int;
    log = nvrtcGetProgramLog(program: Handle, log: *mut u8) -> c_int;
    ptx_size = nvrtcGetPTXSize(program: Handle, size: *mut usize) -> c_int;
    ptx = nvrtcGetPTX(program: Handle, ptx: *mut u8) -> c_int;
    cubin_size = nvrtcGetCUBINSize(program: Handle, size: *mut usize) -> c_int;
    cubin = nvrtcGetCUBIN(program: Handle, cubin: *mut u8) -> c_int;
});

/// One copy of NVRTC, loaded for good.
#[derive(Debug)]
pub(crate) struct Nvrtc {
    pub version: (usize, usize),
    /// The compute capabilities that it compiles for, such as 90 for 9.0.
    pub targets: Vec<usize>,
    functions: Functions,
}

impl Nvrtc {
    /// Each copy for CUDA `major`, newest first. Of equals, the library path's comes first.
    pub fn all(major: usize) -> Vec<&'static Self> {
        // Failures are kept too: once a wheel's copy is loaded, it answers to the plain name.
        static TRIED: Mutex<BTreeMap<PathBuf, Option<&Nvrtc>>> = Mutex::new(BTreeMap::new());
        let mut tried = TRIED.lock().unwrap_or_else(PoisonError::into_inner);
        let load = |path: &PathBuf| Some(&*Box::leak(Box::new(Self::load(path)?)));
        let paths = iter::once(wheels::NVRTC.name(major)).chain(wheels::NVRTC.in_wheels(major));
        let mut all: Vec<_> =
            paths.filter_map(|path| *tried.entry(path).or_insert_with_key(load)).collect();
        all.sort_by_key(|nvrtc| std::cmp::Reverse(nvrtc.version));
        all
    }

    fn load(path: &Path) -> Option<Self> {
        // SAFETY: the functions have these types in CUDA 12 and 13.
        let functions = unsafe { Functions::find(wheels::open(path).ok()?) }.ok()?;
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: each call writes its ints, and `targets` has room for as many as were announced.
        let targets = unsafe {
            functions.check((functions.version)(&mut major, &mut minor)).ok()?;
            functions.check((functions.target_count)(&mut count)).ok()?;
            let mut targets = vec![0; count as usize];
            functions.check((functions.targets)(targets.as_mut_ptr())).ok()?;
            targets.into_iter().map(|target| target as usize).collect()
        };
        if cfg!(windows) {
            // NVRTC asks for this by name when it compiles, and Windows would not look beside it.
            let builtins = path.with_file_name(format!("nvrtc-builtins64_{major}{minor}.dll"));
            mem::forget(wheels::open(&builtins));
        }
        Some(Self { version: (major as usize, minor as usize), targets, functions })
    }

    /// The CUBIN of `source`, or else its PTX.
    pub fn compile(&self, source: &str, options: &[String], as_cubin: bool) -> Result<Vec<u8>> {
        let to_c = |text: &str| {
            CString::new(text).map_err(|error| Error::new(ErrorKind::Compile, error.to_string()))
        };
        let options = options.iter().map(|option| to_c(option)).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let api = &self.functions;
        let program = Program::new(api, &to_c(source)?)?;
        // SAFETY: the program and the options are alive.
        let status =
            unsafe { (api.compile)(program.handle, options.len() as c_int, options.as_ptr()) };
        if let Err(error) = api.check(status) {
            let log = program.output(api.log_size, api.log).unwrap_or_default();
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            return Err(Error::new(error.kind(), format!("{error}\n{log}")));
        }
        match as_cubin {
            true => program.output(api.cubin_size, api.cubin),
            false => program.output(api.ptx_size, api.ptx),
        }
    }
}

impl Functions {
    fn check(&self, status: c_int) -> Result<()> {
        let kind = match status {
            0 => return Ok(()),
            OUT_OF_MEMORY => ErrorKind::OutOfMemory,
            _ => ErrorKind::Compile,
        };
        // SAFETY: it gives a NUL-terminated string in static memory, for any status.
        let name = unsafe { CStr::from_ptr((self.error_string)(status)) }.to_string_lossy();
        Err(Error::new(kind, format!("NVRTC failed: {name}")))
    }
}

struct Program<'a> {
    api: &'a Functions,
    handle: Handle,
}

impl<'a> Program<'a> {
    fn new(api: &'a Functions, source: &CStr) -> Result<Self> {
        let (mut handle, name, none) = (ptr::null_mut(), c"kernel.cu".as_ptr(), ptr::null());
        // SAFETY: NVRTC copies the two strings, reads no header, and writes one handle.
        api.check(unsafe { (api.create)(&mut handle, source.as_ptr(), name, 0, none, none) })?;
        Ok(Self { api, handle })
    }

    /// What a pair of NVRTC's functions measure and fetch.
    fn output(&self, measure: Measure, fetch: Fetch) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is alive.
        self.api.check(unsafe { measure(self.handle, &mut size) })?;
        let mut bytes = vec![0; size];
        // SAFETY: `bytes` has the size that NVRTC has just announced.
        self.api.check(unsafe { fetch(self.handle, bytes.as_mut_ptr()) })?;
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is destroyed once.
        unsafe { (self.api.destroy)(&mut self.handle) };
    }
}
