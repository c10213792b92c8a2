//! Hands work to rayon behind `dyn`, so that its machinery is compiled once and not for each closure.

use std::sync::Mutex;

use rayon::ThreadPool;

use crate::cancel::checkpoint;

type Job<'a> = &'a mut (dyn FnMut() + Send);

const HAS_RUN: &str = "a job runs once, or unwinds";

/// Runs `work` on a thread of `pool`, which the functions below then use.
pub(crate) fn install<R: Send>(pool: &ThreadPool, work: impl FnOnce() -> R + Send) -> R {
    fn erased(pool: &ThreadPool, job: Job) {
        pool.install(job);
    }
    let (mut work, mut result) = (Some(work), None);
    erased(pool, &mut || result = Some(work.take().expect(HAS_RUN)()));
    result.expect(HAS_RUN)
}

/// Runs both, on two threads of `pool` if it has one to spare.
pub(crate) fn join<R: Send>(
    pool: &ThreadPool,
    first: impl FnOnce() -> R + Send,
    second: impl FnOnce() -> R + Send,
) -> (R, R) {
    fn erased(pool: &ThreadPool, first: Job, second: Job) {
        // Rayon runs the second even when the first unwinds. So a stopped task must split no further.
        checkpoint();
        pool.join(first, second);
    }
    let (mut first, mut second, mut results) = (Some(first), Some(second), (None, None));
    erased(pool, &mut || results.0 = Some(first.take().expect(HAS_RUN)()), &mut || {
        results.1 = Some(second.take().expect(HAS_RUN)());
    });
    (results.0.expect(HAS_RUN), results.1.expect(HAS_RUN))
}

/// Shares `items` among the threads of the pool that this one is in. Each has its own scratch space.
pub(crate) fn for_each<T, S: Default>(
    items: impl Iterator<Item = T> + Send,
    each: impl Fn(&mut S, T) + Sync,
) {
    let threads = rayon::current_num_threads().min(items.size_hint().1.unwrap_or(usize::MAX));
    let items = Mutex::new(items);
    let next = || items.lock().expect("taking an item cannot unwind").next();
    on_threads(threads, &|| {
        let mut scratch = S::default();
        while let Some(item) = next() {
            each(&mut scratch, item);
        }
    });
}

/// The same, giving the results in the order of the items.
pub(crate) fn map<T, S: Default, R: Send>(
    items: impl ExactSizeIterator<Item = T> + Send,
    each: impl Fn(&mut S, T) -> R + Sync,
) -> Vec<R> {
    let mut results: Vec<_> = (0..items.len()).map(|_| None).collect();
    for_each(items.zip(&mut results), |scratch, (item, slot)| *slot = Some(each(scratch, item)));
    results.into_iter().map(|result| result.expect(HAS_RUN)).collect()
}

fn on_threads(count: usize, work: &(dyn Fn() + Sync)) {
    if count > 1 {
        rayon::join(|| on_threads(count / 2, work), || on_threads(count - count / 2, work));
    } else {
        work();
    }
}
