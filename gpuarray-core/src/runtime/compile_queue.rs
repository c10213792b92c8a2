//! Compiles kernels on background threads, before they are asked for.
//!
//! The queue only saves time. Whatever it has not compiled, for any reason, the caller compiles on
//! demand. Its threads end when it is empty, so an idle process has none.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use blake3::Hash;
use rustc_hash::FxHashMap;

use super::{exits, host};
use crate::backend::{Compiled, Compiler};

/// As much as a main thread usually has, since compilers recurse deeply.
const STACK_BYTES: usize = 8 << 20;
/// What a thread may take for its stack and its heap. A compiler aborts if it runs out.
const ROOM_FOR_EACH: usize = 128 << 20;
/// With so many jobs, the results that nobody has asked for are dropped.
const MOST_JOBS: usize = 1024;

/// A kernel to compile.
pub(super) struct Job {
    /// The source's fingerprint.
    pub name: Hash,
    pub source: String,
    pub entry: String,
}

enum Progress<Kernel> {
    Waiting(Job),
    Compiling,
    /// `None` if it failed.
    Done(Option<Compiled<Kernel>>),
}

struct State<Kernel> {
    jobs: FxHashMap<Hash, Progress<Kernel>>,
    /// The jobs that wait, oldest first.
    order: VecDeque<Hash>,
    threads: Vec<JoinHandle<()>>,
    /// How many of the threads will look for another job.
    working: usize,
}

pub(super) struct CompileQueue<Kernel> {
    compiler: Arc<dyn Compiler<Kernel>>,
    state: Mutex<State<Kernel>>,
    job_done: Condvar,
    most_threads: usize,
}

impl<Kernel: Send + 'static> CompileQueue<Kernel> {
    pub fn new(compiler: Arc<dyn Compiler<Kernel>>, most_threads: usize) -> Arc<Self> {
        let (jobs, order, threads) = Default::default();
        let state = Mutex::new(State { jobs, order, threads, working: 0 });
        Arc::new(Self { compiler, state, job_done: Condvar::new(), most_threads })
    }

    fn state(&self) -> MutexGuard<'_, State<Kernel>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Queues `job`, unless it is there already. It does not wait.
    pub fn push(self: &Arc<Self>, job: Job) {
        let mut state = self.state();
        if state.jobs.contains_key(&job.name) {
            return;
        }
        if state.jobs.len() >= MOST_JOBS {
            state.jobs.retain(|_, progress| !matches!(progress, Progress::Done(_)));
        }
        if state.working < self.most_threads {
            self.start_thread(&mut state);
        }
        if state.working > 0 {
            state.order.push_back(job.name);
            state.jobs.insert(job.name, Progress::Waiting(job));
        }
    }

    fn start_thread(self: &Arc<Self>, state: &mut State<Kernel>) {
        state.threads.extract_if(.., |thread| thread.is_finished()).for_each(|t| drop(t.join()));
        // The threads that have just started have not yet taken their share.
        let room = (state.working + 1) * (ROOM_FOR_EACH / host::THREAD_BYTES);
        if host::check_room_to_start(room).is_err() {
            return;
        }
        exits::watch_thread();
        let queue = Arc::clone(self);
        let builder = thread::Builder::new().name("gpuarray-compile".into());
        if let Ok(thread) = builder.stack_size(STACK_BYTES).spawn(move || queue.work()) {
            state.threads.push(thread);
            state.working += 1;
        }
    }

    fn work(&self) {
        let mut state = self.state();
        while let Some(name) = state.order.pop_front() {
            let Some(Progress::Waiting(job)) = state.jobs.insert(name, Progress::Compiling) else {
                unreachable!("only jobs that wait are in the order");
            };
            drop(state);
            let compile = AssertUnwindSafe(|| self.compiler.compile(&job.source, &job.entry));
            let compiled = panic::catch_unwind(compile).ok().and_then(Result::ok);
            exits::stay_ahead();
            state = self.state();
            state.jobs.insert(name, Progress::Done(compiled));
            self.job_done.notify_all();
        }
        state.working -= 1;
    }

    /// Removes a job, and waits for its result if a thread has begun it. For one that is still
    /// waiting, the caller is sooner served by compiling it.
    pub fn take(&self, name: Hash) -> Option<Compiled<Kernel>> {
        let is_compiling =
            |state: &mut State<Kernel>| matches!(state.jobs.get(&name), Some(Progress::Compiling));
        let waited = self.job_done.wait_while(self.state(), is_compiling);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        if let Progress::Done(compiled) = state.jobs.remove(&name)? {
            return compiled;
        }
        state.order.retain(|waiting| *waiting != name);
        None
    }

    /// Gives up the jobs that have not begun, and waits until `deadline` for the threads to end.
    pub fn close(&self, deadline: Instant) {
        let mut state = self.state();
        state.order.clear();
        let threads = std::mem::take(&mut state.threads);
        drop(state);
        for thread in threads {
            while !thread.is_finished() && Instant::now() < deadline {
                thread::sleep(Duration::from_millis(1));
            }
            // A compiler's thread-local destructors run after the thread counts as finished.
            if thread.is_finished() {
                drop(thread.join());
            }
        }
    }
}
