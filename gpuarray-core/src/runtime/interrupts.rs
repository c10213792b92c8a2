//! Lets the caller stop a long call, as Python does at Ctrl-C.
//!
//! Long work calls [`poll`], which fails with [`ErrorKind::Interrupted`] once the caller has asked.
//! As after any failure, every array keeps its contents. The caller's handler runs only while this
//! thread has no device locked, so it may use arrays itself.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::{host, waiting};
use crate::error::{Error, ErrorKind, Result, error};

/// What the caller has asked for, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Request {
    /// That the call go on.
    Nothing,
    /// That its handler run, which may let the call go on. Only work that can start again stops.
    Handler,
    /// That the call end. Its handler is sure to fail.
    Stop,
}

/// A caller's way to interrupt its calls.
#[derive(Debug)]
pub struct Interrupter {
    /// Takes note of any new request. A device may be locked, so it must not use one.
    pub ask: fn() -> Request,
    /// Carries out the request. An error ends the call, and is the source of the call's own.
    pub handle: fn() -> io::Result<()>,
    /// How long to go between asking.
    pub period: Duration,
}

struct State {
    interrupter: Cell<Option<&'static Interrupter>>,
    /// The least request at which the work in progress stops, if it can stop at all.
    least: Cell<Option<Request>>,
    /// What has been asked for and not yet handled.
    request: Cell<Request>,
    asked_at: Cell<Option<Instant>>,
}

thread_local! {
    static STATE: State = const {
        State {
            interrupter: Cell::new(None),
            least: Cell::new(None),
            request: Cell::new(Request::Nothing),
            asked_at: Cell::new(None),
        }
    };
}

/// Puts back a cell's value, on the way out of a panic too.
struct Restore<'c, T: Copy>(&'c Cell<T>, T);

impl<T: Copy> Drop for Restore<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

#[inline]
fn setting<T: Copy>(cell: &Cell<T>, value: T) -> Restore<'_, T> {
    Restore(cell, cell.replace(value))
}

/// Runs `work`, which `interrupter` can stop. No request is left unhandled afterwards.
#[inline]
pub fn interruptible<T>(
    interrupter: &'static Interrupter,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    STATE.with(|state| {
        let _interrupter = setting(&state.interrupter, Some(interrupter));
        let _least = setting(&state.least, Some(Request::Stop));
        let result = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
            Err(*payload.downcast::<Error>().unwrap_or_else(|other| panic::resume_unwind(other)))
        });
        if state.request.get() == Request::Nothing { result } else { handle().and(result) }
    })
}

/// Ends the interruptible call with `error`, from code that has no way to return one.
pub(crate) fn unwind(error: Error) -> ! {
    panic::resume_unwind(Box::new(error))
}

/// Whether [`poll`] can fail here.
#[inline]
pub fn is_enabled() -> bool {
    STATE.with(|state| state.least.get().is_some())
}

/// Fails if the work in progress should stop. It costs a look at the clock.
#[inline]
pub fn poll() -> Result<()> {
    STATE.with(|state| {
        let Some((least, interrupter)) = state.least.get().zip(state.interrupter.get()) else {
            return Ok(());
        };
        let is_due = |asked_at: Instant| asked_at.elapsed() >= interrupter.period;
        if state.request.get() == Request::Nothing && state.asked_at.get().is_none_or(is_due) {
            waiting::announce();
            state.request.set((interrupter.ask)());
            state.asked_at.set(Some(Instant::now()));
        }
        if state.request.get() < least { Ok(()) } else { Err(error!(Interrupted, "interrupted")) }
    })
}

#[cold]
fn handle() -> Result<()> {
    STATE.with(|state| {
        state.request.set(Request::Nothing);
        let _least = setting(&state.least, None);
        state.interrupter.get().map_or(Ok(()), |caller| (caller.handle)().map_err(Error::io))
    })
}

/// Runs `work` to its end, whatever is asked.
#[inline]
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    STATE.with(|state| {
        let _least = setting(&state.least, None);
        work()
    })
}

/// Runs `work`, which stops for any request, since it can be done again later.
#[inline]
pub(crate) fn repeatable<T>(work: impl FnOnce() -> T) -> T {
    STATE.with(|state| {
        let _least = setting(&state.least, state.least.get().and(Some(Request::Handler)));
        work()
    })
}

/// Runs `attempt`, and again each time that it stops for a handler which lets the call go on. This
/// thread must have no device locked.
#[inline]
pub(crate) fn retrying<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        match repeatable(&mut attempt) {
            Err(error) if error.kind() == ErrorKind::Interrupted => handle()?,
            result => return result,
        }
    }
}

/// Handles any request here and now. This thread must have no device locked.
pub(crate) fn pause() -> Result<()> {
    repeatable(poll).or_else(|_| handle())
}

/// Polls until `is_done`. It sleeps between looks after `spin`, for little of the time so far.
pub(crate) fn wait_until(spin: Duration, mut is_done: impl FnMut() -> bool) -> Result<()> {
    const LONGEST_SLEEP: Duration = Duration::from_millis(5);
    let start = Instant::now();
    while !is_done() {
        poll()?;
        match start.elapsed() {
            waited if waited < spin => std::hint::spin_loop(),
            waited => thread::sleep((waited / 32).min(LONGEST_SLEEP)),
        }
    }
    Ok(())
}

/// Runs `work`, which cannot stop, on a thread that is left to finish alone if `check` fails.
///
/// # Errors
/// What `check` gives, or if no thread can be started.
pub fn abandonable<T: Send + 'static>(
    mut check: impl FnMut() -> Result<()>,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    const CHECKED_EVERY: Duration = Duration::from_millis(20);
    let (done, outcome) = mpsc::channel();
    let work = move || drop(done.send(panic::catch_unwind(AssertUnwindSafe(work))));
    host::check_room_to_start(1)?;
    thread::Builder::new().spawn(work).map_err(|e| error!(Driver, "cannot start a thread: {e}"))?;
    loop {
        match outcome.recv_timeout(CHECKED_EVERY) {
            Ok(outcome) => return Ok(outcome.unwrap_or_else(|p| panic::resume_unwind(p))),
            Err(RecvTimeoutError::Timeout) => check()?,
            Err(RecvTimeoutError::Disconnected) => unreachable!("the thread always sends"),
        }
    }
}

/// Runs `work`, which blocks and cannot stop, so that the caller can still end the call. This thread
/// must have no device locked.
pub(crate) fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    if is_enabled() { abandonable(pause, work) } else { Ok(work()) }
}
