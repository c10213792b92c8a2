//! Trusts a driver with a kind of kernel only once it has passed that kind's known-answer test.
//!
//! A test runs on a runtime of its own that borrows the backend, so it changes none of the user's
//! counters, buffers or kernels. It shares the compile queue, and its verdict is kept in the kernel
//! cache.

use std::panic::{self, AssertUnwindSafe};

use blake3::Hash;

use super::Runtime;
use crate::backend::{Backend, DeviceInfo, Vocabulary};
use crate::error::{During, ErrorKind, Result, bail};
use crate::kernels::Key;
use crate::runtime::disk_cache::fingerprint;
use crate::runtime::{Executor, Settings, dry_run, interrupts, waiting};

/// Some operations whose results the host can work out.
pub(crate) trait KnownAnswerTest: Sync {
    fn name(&self) -> &'static str;
    /// Whether this kernel is of the kind that the test vouches for.
    fn covers(&self, key: &Key) -> bool;
    /// What was wrong, if anything. It drops `executor` before it returns or panics.
    fn run(&self, executor: Box<dyn Executor>, info: &DeviceInfo) -> Result<Option<String>>;
}

/// A test that the driver has not yet passed in this process.
pub(super) struct Outstanding {
    test: &'static dyn KnownAnswerTest,
    /// What it got wrong, once it has failed.
    fault: Option<String>,
    /// Whether its kernels have been sent to be compiled, or found not to be needed.
    is_queued: bool,
}

impl<B: Backend> Runtime<B> {
    /// Makes each of `tests` a condition for the kernels that it covers.
    pub fn require(&mut self, tests: impl Iterator<Item = &'static dyn KnownAnswerTest>) {
        self.outstanding.extend(tests.map(|test| Outstanding {
            test,
            fault: None,
            is_queued: false,
        }));
    }

    /// Whether a test that covers `key` has yet to be passed.
    pub(super) fn awaits_test(&self, key: &Key) -> bool {
        self.outstanding.iter().any(|pending| pending.test.covers(key))
    }

    /// Starts to compile the kernels of each test that must run before `key` is loaded.
    pub(super) fn queue_tests(&mut self, key: &Key) {
        let is_due = |pending: &&mut Outstanding| !pending.is_queued && pending.test.covers(key);
        while let Some(pending) = self.outstanding.iter_mut().find(is_due) {
            pending.is_queued = true;
            let test = pending.test;
            if self.cached_verdict(test).is_none() {
                self.queue_test(test);
            }
        }
    }

    pub(super) fn queue_test(&self, test: &dyn KnownAnswerTest) {
        if let Some(queue) = &self.compile_queue {
            waiting::announce();
            dry_run::kernels_of(test, &*self.backend, &self.info).for_each(|job| queue.push(job));
        }
    }

    fn cached_verdict(&self, test: &dyn KnownAnswerTest) -> Option<String> {
        String::from_utf8(self.disk_cache.as_ref()?.load(self.verdict_name(test))?).ok()
    }

    /// Fails unless the driver passes the tests that cover `key`.
    pub(super) fn check_trusted(&mut self, key: &Key) -> Result<()> {
        while let Some(pending) = self.outstanding.iter().find(|pending| pending.test.covers(key)) {
            let test = pending.test;
            match pending.fault.clone().or_else(|| self.cached_verdict(test)) {
                Some(fault) => self.record(test, &fault)?,
                None => match self.examine(test) {
                    // The device is too small for the test, and may still do for a smaller task.
                    Err(error) if error.kind() == ErrorKind::Unsupported => {
                        self.record(test, "")?
                    }
                    verdict => verdict?,
                },
            }
        }
        Ok(())
    }

    /// Runs `test`, and keeps its verdict. An error on the way is no verdict.
    pub(super) fn examine(&mut self, test: &dyn KnownAnswerTest) -> Result<()> {
        waiting::announce();
        // The test cannot be interrupted, so it must not be the one to wait for the user's work.
        self.backend.synchronize()?;
        let fault = match self.compiling(|runtime| runtime.run_aside(test)) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && self.pool.pooled > 0 => {
                self.empty_pool();
                self.run_aside(test)
            }
            outcome => outcome,
        };
        let during = format!("the known-answer test \"{}\"", test.name());
        let fault = fault.during(&during)?.unwrap_or_default();
        let name = self.verdict_name(test);
        if let Some(cache) = &mut self.disk_cache {
            // A full or read-only folder only makes the next process run the test too.
            let _ = cache.store(name, fault.as_bytes());
        }
        self.record(test, &fault)
    }

    fn run_aside(&mut self, test: &dyn KnownAnswerTest) -> Result<Option<String>> {
        let settings = Settings { vendor_libraries: false, ..Settings::default() };
        let (info, queue) = (&self.info, self.compile_queue.clone());
        let outcome = self.backend.lend(|backend| {
            let runtime = Box::new(Self::of_lendable(backend, queue, info.clone(), settings));
            // An interrupt's handler must not run while the user's device is locked.
            let run = || interrupts::uninterrupted(|| test.run(runtime, info));
            panic::catch_unwind(AssertUnwindSafe(run))
        });
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// Takes note of a verdict. `fault` is empty for a pass.
    fn record(&mut self, test: &dyn KnownAnswerTest, fault: &str) -> Result<()> {
        let (name, DeviceInfo { id, name: hardware, driver, .. }) = (test.name(), &self.info);
        if fault.is_empty() {
            self.outstanding.retain(|pending| pending.test.name() != name);
            return Ok(());
        }
        let pending = self.outstanding.iter_mut().filter(|pending| pending.test.name() == name);
        pending.for_each(|pending| pending.fault = Some(fault.into()));
        bail!(
            Driver,
            "the driver {driver} gives wrong answers on {id} ({hardware}): in the known-answer \
             test \"{name}\", {fault}; update the driver or use another device, and please report \
             this with the output of `python -m gpuarray --check`, or of \
             `cargo run --example devices -- --check`"
        )
    }

    fn verdict_name(&self, test: &dyn KnownAnswerTest) -> Hash {
        let DeviceInfo { binary_id, driver, name, .. } = &self.info;
        let prelude = self.backend.prelude(Vocabulary::Templates);
        let subject = format!("{} under {driver} on {name}\n{prelude}", test.name());
        fingerprint(binary_id, &subject)
    }
}
