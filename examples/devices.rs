//! Lists the devices that gpuarray finds, and says why any was skipped. With `--check`, it also runs
//! the known-answer tests on each, for a bug report.

use std::io::{self, Write};
use std::process::ExitCode;

use gpuarray::{Device, ErrorKind};

fn main() -> gpuarray::Result<ExitCode> {
    let mut opened = Vec::new();
    for (name, device) in gpuarray::devices() {
        let info = match device {
            Ok(device) => opened.push_mut(device).info(),
            Err(reason) => {
                println!("{name:10} skipped: {reason}");
                continue;
            }
        };
        let gibibytes = info.total_memory as f64 / f64::from(1 << 30);
        let lacks = if info.has_f64 { "" } else { ", no f64" };
        let units = info.compute_units;
        println!("{name:10} {}: {gibibytes:.1} GiB, {units} compute units{lacks}", info.name);
    }
    println!("default: {}", gpuarray::default_device()?);

    let checks = std::env::args().any(|argument| argument == "--check");
    let failures: usize = opened.into_iter().filter(|_| checks).map(check).sum();
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints the verdict of each test, and counts the failures.
fn check(device: Device) -> usize {
    println!("\n{device:?} {}", device.info().driver);
    let mut failures = 0;
    for test in gpuarray::known_answer_tests() {
        // The name goes out first, so that it shows which test a driver crashed in.
        print!("  {test:24}");
        let _ = io::stdout().flush();
        match device.check_answers(test) {
            Ok(()) => println!("ok"),
            Err(error) if error.kind() == ErrorKind::Unsupported => println!("skipped: {error}"),
            Err(error) => {
                println!("FAILED: {error}");
                failures += 1;
            }
        }
    }
    failures
}
