//! Runs part of a test in a process of its own, which can be limited, measured or killed.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, thread};

const FOLDER: &str = "GPUARRAY_TEST_CHILD";

/// In a child, the folder that its parent gave it.
pub fn folder() -> Option<PathBuf> {
    env::var_os(FOLDER).map(PathBuf::from)
}

/// Starts the calling test again, in a child where [`folder`] gives `folder`.
pub fn start(folder: &Path) -> Child {
    command(folder).spawn().unwrap()
}

/// The same with so many `workers` on the CPU device, whatever the machine has.
pub fn start_with_workers(folder: &Path, workers: usize) -> Child {
    command(folder).env("RAYON_NUM_THREADS", workers.to_string()).spawn().unwrap()
}

fn command(folder: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env(FOLDER, folder);
    // Printing a backtrace can hang once memory has run out.
    command.env("RUST_BACKTRACE", "0");
    // With more threads, Oclgrind's own resident memory jumps by megabytes at random.
    command.env("OCLGRIND_NUM_THREADS", "1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Waits for a child, which must pass and print no complaint.
#[track_caller]
pub fn assert_passes(child: Child) {
    let out = assert_exits(child, 0);
    assert!(out.contains("1 passed"), "{out}");
}

/// Waits for a child, which must exit with `code` and print no complaint. Gives its output.
#[track_caller]
pub fn assert_exits(child: Child, code: i32) -> String {
    let output = child.wait_with_output().unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let is_quiet = err.lines().all(|line| line.starts_with("testing on"));
    assert!(output.status.code() == Some(code) && is_quiet, "{}\n{out}\n{err}", output.status);
    out.into()
}

/// Makes every write beyond so many bytes of a file fail, as on a full disk.
pub fn limit_file_size(bytes: usize) {
    let limit = libc::rlimit { rlim_cur: bytes as _, rlim_max: 1 << 30 };
    // SAFETY: ignoring a signal needs no handler, and `limit` outlives the call.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
    }
}

/// Gives up root's rights, if it has them, so that permissions bind this process.
pub fn stop_being_root() {
    const NOBODY: libc::uid_t = 65534;
    // SAFETY: it takes a number. It fails, harmlessly, for any other user.
    unsafe { libc::setuid(NOBODY) };
}

/// The bytes that the kernel reports for this process under `field`, such as `VmRSS`.
#[cfg(target_os = "linux")]
pub fn memory(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    value.unwrap().trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10
}

/// Lets this process allocate only so many more bytes, whether or not it touches them.
#[cfg(target_os = "linux")]
pub fn limit_allocation(bytes: usize) {
    limit_data(memory("VmData") + bytes);
}

/// The same, for the bytes in all.
#[cfg(target_os = "linux")]
pub fn limit_data(bytes: usize) {
    let limit = libc::rlimit { rlim_cur: bytes as _, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` outlives the call.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) }, 0);
}
