//! Finds NVIDIA's libraries: on the library path, and in its Python wheels, which are on none.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

use crate::driver::major_and_minor;

static FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// The major versions of CUDA that we can use, newest first.
const MAJORS: [usize; 2] = [13, 12];

/// Names the folders of the Python package `nvidia`. Only the first call counts.
pub fn set_wheel_folders(folders: Vec<PathBuf>) {
    FOLDERS.get_or_init(|| folders);
}

/// A library that a wheel may hold.
pub(crate) struct Wheel {
    /// Its path within `nvidia`, for each of `MAJORS`.
    paths: [&'static str; 2],
    loaded: OnceLock<Option<&'static Library>>,
    is_in_a_wheel: OnceLock<bool>,
}

pub(crate) static NVRTC: Wheel = Wheel::new(
    ["cu13/lib/libnvrtc.so.13", "cuda_nvrtc/lib/libnvrtc.so.12"],
    ["cu13/bin/x86_64/nvrtc64_130_0.dll", "cuda_nvrtc/bin/nvrtc64_120_0.dll"],
);
pub(crate) static CUBLAS: Wheel = Wheel::new(
    ["cu13/lib/libcublas.so.13", "cublas/lib/libcublas.so.12"],
    ["cu13/bin/x86_64/cublas64_13.dll", "cublas/bin/cublas64_12.dll"],
);
pub(crate) static CUFFT: Wheel = Wheel::new(
    ["cu13/lib/libcufft.so.12", "cufft/lib/libcufft.so.11"],
    ["cu13/bin/x86_64/cufft64_12.dll", "cufft/bin/cufft64_11.dll"],
);
pub(crate) static CUSOLVER: Wheel = Wheel::new(
    ["cu13/lib/libcusolver.so.12", "cusolver/lib/libcusolver.so.11"],
    ["cu13/bin/x86_64/cusolver64_12.dll", "cusolver/bin/cusolver64_11.dll"],
);
/// The wheels for both versions install the same file, and there are none for Windows.
pub(crate) static NCCL: Wheel = Wheel::at(["nccl/lib/libnccl.so.2"; 2]);

/// The newest major version of CUDA that runs on a driver and a GPU.
pub(crate) fn newest_usable(driver_version: usize, capability: usize) -> usize {
    // CUDA 13 dropped the GPUs before Turing.
    if capability < 75 { 12 } else { MAJORS[0].min(major_and_minor(driver_version).0) }
}

/// The major versions up to `newest`, newest first.
pub(crate) fn majors(newest: usize) -> impl Iterator<Item = usize> {
    MAJORS.into_iter().filter(move |&major| major <= newest)
}

/// Loads one of NVIDIA's libraries for good, by its name or its full path.
pub(crate) fn open(path: &Path) -> Result<&'static Library, libloading::Error> {
    let keep = |library| &*Box::leak(Box::new(library));
    #[cfg(windows)]
    if path.is_absolute() {
        use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
        // SAFETY: as below. The flag finds what it needs beside it, such as cuBLASLt.
        let library = unsafe { Library::load_with_flags(path, LOAD_WITH_ALTERED_SEARCH_PATH) }?;
        return Ok(keep(library.into()));
    }
    // SAFETY: loading one of NVIDIA's libraries runs only its own initialisers.
    unsafe { Library::new(path) }.map(keep)
}

impl Wheel {
    const fn new(on_linux: [&'static str; 2], on_windows: [&'static str; 2]) -> Self {
        Self::at(if cfg!(windows) { on_windows } else { on_linux })
    }

    const fn at(paths: [&'static str; 2]) -> Self {
        Self { paths, loaded: OnceLock::new(), is_in_a_wheel: OnceLock::new() }
    }

    fn path(&self, major: usize) -> &'static Path {
        Path::new(self.paths[MAJORS[0] - major])
    }

    /// The name by which the library of CUDA `major` is found on the library path.
    pub fn name(&self, major: usize) -> PathBuf {
        self.path(major).file_name().expect("each path ends in a file").into()
    }

    /// Where wheels would have the library of CUDA `major`.
    pub fn in_wheels(&self, major: usize) -> impl Iterator<Item = PathBuf> {
        // Windows takes only its own separator in such a path.
        let path: PathBuf = self.path(major).components().collect();
        FOLDERS.get().into_iter().flatten().map(move |folder| folder.join(&path))
    }

    /// Whether a wheel up to CUDA `newest` has the file. It is not loaded.
    pub fn is_in_a_wheel(&self, newest: usize) -> bool {
        let look = || majors(newest).flat_map(|major| self.in_wheels(major)).any(|p| p.is_file());
        *self.is_in_a_wheel.get_or_init(look)
    }

    /// The toolkit's copy, or else the newest up to CUDA `newest`: in a wheel, or on the library path.
    pub fn load(&self, newest: usize) -> Option<&'static Library> {
        *self.loaded.get_or_init(|| {
            // If both were loaded, the toolkit's cuBLAS would run on the wheel's cuBLASLt. On Linux
            // only a toolkit has the name without a version.
            let in_toolkit = |major| match cfg!(windows) {
                true => self.name(major),
                false => self.name(major).with_extension(""),
            };
            let in_wheels = majors(newest).flat_map(|major| self.in_wheels(major));
            let on_path = majors(newest).map(|major| self.name(major));
            let mut paths = majors(newest).map(in_toolkit).chain(in_wheels).chain(on_path);
            paths.find_map(|path| open(&path).ok())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_wheel_that_the_driver_and_the_gpu_can_run_goes_first() {
        let found = |driver, gpu| -> Vec<_> {
            majors(newest_usable(driver, gpu)).map(|major| CUFFT.name(major)).collect()
        };
        let names = match cfg!(windows) {
            true => ["cufft64_12.dll", "cufft64_11.dll"],
            false => ["libcufft.so.12", "libcufft.so.11"],
        };
        let both = names.map(PathBuf::from);
        assert_eq!([found(13_000, 90), found(14_000, 90)], [&both[..]; 2]);
        assert_eq!([found(12_090, 90), found(13_000, 70)], [&both[1..]; 2]);
    }
}
