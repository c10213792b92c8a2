//! Fails each call that some work makes of its backend, in turn and in several ways.

use std::cell::Cell;
use std::num::NonZeroUsize;

use gpuarray::{Array, DType, Device, ErrorKind, Order, Result};
use gpuarray_core::internal::Settings;

use crate::rigged::{Breaker, Call, Fault, rigged_with};
use crate::support;

/// A lack of memory makes the core free some and try again, which a lasting one defeats.
const WAYS: [(ErrorKind, bool); 3] =
    [(ErrorKind::Driver, false), (ErrorKind::OutOfMemory, false), (ErrorKind::OutOfMemory, true)];

/// The shape, dtype and bytes of an array.
pub type Contents = (Vec<usize>, DType, Vec<u8>);

pub fn contents(array: &Array) -> Result<Contents> {
    // NaNs differ by which kernel made them.
    let plain = array.isnan().logical_not().select(array, false);
    let bytes = plain.contiguous(Order::C).reshape(-1)?.reinterpret(DType::U8)?.to_vec()?;
    Ok((array.shape().to_vec(), array.dtype(), bytes))
}

pub struct Injector {
    pub device: Device,
    breaker: Breaker,
    fault: Cell<Option<Fault>>,
    /// How many runs have had a fault at each kind of [`Call`].
    counts: Cell<[usize; 4]>,
}

impl Injector {
    /// A device that `forgets` plans and compiles each kernel afresh, as if it had just opened.
    pub fn new(id: &str, forgets: bool) -> Self {
        let mut settings = Settings { schedules_as_gpu: forgets, ..support::settings() };
        if forgets {
            (settings.loaded_kernels, settings.remembered_plans) = (1, NonZeroUsize::MIN);
        }
        let (device, breaker) = rigged_with(id, |_| (), settings);
        Self { device, breaker, fault: Cell::default(), counts: Cell::default() }
    }

    /// Runs `work` on what `prepare` gives, once for each of its calls and each way to fail.
    pub fn fail_every_call<T>(&self, prepare: impl Fn() -> T, work: impl Fn(T)) {
        for after in 0.. {
            // A GPU's run takes longer, so its calls share out the ways.
            let takes_all = self.device.info().backend == "cpu" || support::is_long_search();
            for &(kind, lasts) in if takes_all { &WAYS } else { &WAYS[after % 3..][..1] } {
                let (prepared, fault) = (prepare(), Fault { after, lasts, kind });
                self.device.empty_pool();
                self.fault.set(Some(fault));
                self.breaker.arm(fault);
                work(prepared);
                self.breaker.repair();
                assert_eq!(self.device.stats().bytes_in_use(), 0, "a leak after {self:?}");
                let Some(call) = self.breaker.first_failed() else { return };
                let mut counts = self.counts.get();
                counts[call as usize] += 1;
                self.counts.set(counts);
            }
        }
    }

    /// What `step` gives. If the fault stops it, that is what it gives when it is tried again on
    /// the repaired device, after `check_unchanged`.
    pub fn retrying<T>(
        &self,
        step: impl Fn() -> Result<T>,
        check_unchanged: impl FnOnce(),
    ) -> Result<T> {
        let (outcome, fault) = (step(), self.fault.get());
        let has_struck = self.breaker.first_failed().is_some();
        match (&outcome, fault) {
            (Err(error), Some(fault)) if has_struck && error.kind() == fault.kind => {
                self.breaker.repair();
                // Looking evaluates everything, so some retries meet the graph as it was left.
                if !(fault.lasts && fault.after % 2 == 0) {
                    check_unchanged();
                }
                step()
            }
            _ => outcome,
        }
    }

    #[track_caller]
    pub fn assert_holds(&self, arrays: &[Array], wanted: &[Contents], what: &str) {
        assert_eq!(arrays.len(), wanted.len(), "{what} after {self:?}");
        for (number, (array, wanted)) in arrays.iter().zip(wanted).enumerate() {
            let got = self.retrying(|| contents(array), || ()).unwrap();
            assert!(got == *wanted, "array {number} is wrong in {what} after {self:?}");
        }
    }

    /// Prints the counts, for `--nocapture` to show. Every kind of call must have failed.
    pub fn report(&self, must_compile: bool) {
        let calls = [Call::Allocation, Call::Compile, Call::Copy, Call::Launch];
        let counts = calls.map(|call| (call, self.counts.get()[call as usize]));
        println!("faults injected on {}: {counts:?}", self.device);
        let compiles = must_compile && self.device.info().backend != "cpu";
        assert!(
            counts.iter().all(|&(call, count)| count > 0 || call == Call::Compile && !compiles)
        );
    }
}

impl std::fmt::Debug for Injector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (fault, call) = (self.fault.get(), self.breaker.first_failed());
        write!(f, "{fault:?} at {call:?} on {}", self.device)
    }
}
