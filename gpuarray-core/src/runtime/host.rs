//! Takes large blocks of the host's memory, so that running out is an error and not an abort.
//!
//! Rust aborts when an ordinary allocation fails. So a block is also refused if it would leave too
//! little for those, or for the blocks that a library takes by itself.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Zeroable;

use crate::error::{Error, Result, error};

/// What must be left. glibc would change how it serves other requests after a smaller trial.
const LEAST_HEADROOM: usize = 32 << 20;
/// What a thread may take by itself: its registers, and a library's panel as large as its cache.
pub const THREAD_BYTES: usize = 4 << 20;
/// The addresses that glibc reserves for each thread's heap.
const ARENA_BYTES: usize = 64 << 20;
/// The headroom is tried each time that so many bytes have been taken.
const TRIED_EVERY: usize = 4 << 20;
/// Smaller blocks may use more of the headroom, so that a program that has run out can still act.
const SMALL: usize = 4 << 10;
const SMALL_TRIED_EVERY: usize = 3 * TRIED_EVERY;

static HEADROOM: AtomicUsize = AtomicUsize::new(LEAST_HEADROOM);

/// From now on, leaves room for what so many threads may take.
pub fn leave_room_for(threads: usize) {
    HEADROOM.fetch_max(LEAST_HEADROOM + threads * THREAD_BYTES, Ordering::Relaxed);
}

/// `count` zeros, which cost nothing until they are touched.
pub fn zeroed<T: Zeroable>(count: usize) -> Result<Vec<T>> {
    let bytes = count.saturating_mul(size_of::<T>());
    let mut zeros = bytemuck::allocation::try_zeroed_vec(count).map_err(|()| refusal(bytes))?;
    note_taken(bytes)?;
    prefer_huge_pages(&mut zeros);
    Ok(zeros)
}

/// Makes room for `count` more `elements`. After a failure the caller should drop them.
#[inline]
pub fn reserve<T>(elements: &mut Vec<T>, count: usize) -> Result<()> {
    let before = elements.capacity();
    elements.try_reserve(count).map_err(|_| refusal(count.saturating_mul(size_of::<T>())))?;
    note_taken((elements.capacity() - before) * size_of::<T>())
}

/// Checks that code which cannot report a failure will be able to take up to `bytes`.
pub fn check_room(bytes: usize) -> Result<()> {
    if bytes < TRIED_EVERY { Ok(()) } else { check_headroom(bytes) }
}

/// Checks that so many threads can start. Their stacks are mapped afresh, so what the allocator has
/// kept does not serve them.
pub fn check_room_to_start(threads: usize) -> Result<()> {
    let bytes = threads * THREAD_BYTES;
    if can_map(bytes, true) { check_headroom(bytes) } else { Err(refusal(bytes)) }
}

/// How many of the `wanted` threads leave half of the addresses that are still free, or else one.
/// Under a limit on those, a thread for every core could take them all.
pub fn affordable_threads(wanted: usize) -> usize {
    let fits = |threads: &usize| can_map(threads.saturating_mul(2 * ARENA_BYTES), false);
    (2..=wanted).rev().find(fits).unwrap_or(1)
}

/// Unless it `is_writable`, a mapping takes only addresses.
#[allow(unsafe_code)]
#[cfg(target_os = "linux")]
fn can_map(bytes: usize, is_writable: bool) -> bool {
    let access = if is_writable { libc::PROT_READ | libc::PROT_WRITE } else { libc::PROT_NONE };
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
    // SAFETY: the mapping is a new one, which nothing touches before it is removed.
    unsafe {
        let trial = libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0);
        trial != libc::MAP_FAILED && libc::munmap(trial, bytes) == 0
    }
}

#[cfg(not(target_os = "linux"))]
fn can_map(_: usize, _: bool) -> bool {
    true
}

/// Checks that the headroom would be left after `bytes` more, however few they are.
pub(crate) fn check_headroom(bytes: usize) -> Result<()> {
    if has_room(bytes) { Ok(()) } else { Err(refusal(bytes)) }
}

#[inline]
fn note_taken(bytes: usize) -> Result<()> {
    static SINCE_TRIAL: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
    let [large, small] = &SINCE_TRIAL;
    let (taken, most) =
        if bytes < SMALL { (small, SMALL_TRIED_EVERY) } else { (large, TRIED_EVERY) };
    if bytes > 0 && taken.fetch_add(bytes, Ordering::Relaxed).saturating_add(bytes) >= most {
        if !has_room(0) {
            return Err(refusal(bytes));
        }
        SINCE_TRIAL.iter().for_each(|taken| taken.store(0, Ordering::Relaxed));
    }
    Ok(())
}

/// Takes the bytes and the headroom, and gives them back untouched.
fn has_room(bytes: usize) -> bool {
    let wanted = bytes.saturating_add(HEADROOM.load(Ordering::Relaxed));
    // Freed arrays leave gaps between those that are kept, and most of the headroom may lie there.
    can_take(wanted) || can_take(wanted - gaps().min(LEAST_HEADROOM - 2 * TRIED_EVERY))
}

fn can_take(bytes: usize) -> bool {
    // The compiler would otherwise leave the allocation out.
    black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}

/// The free bytes that the allocator holds, where it tells. Taking them to find out would leave each
/// thread's arena larger for good.
#[cold]
#[allow(unsafe_code)]
fn gaps() -> usize {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no arguments, and locks each arena while it counts.
    return unsafe { libc::mallinfo() }.fordblks as u32 as usize;
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    0
}

#[cold]
pub(crate) fn refusal(bytes: usize) -> Error {
    error!(OutOfMemory, "the host has no room for {bytes} more bytes")
}

/// Fresh memory is slower to fault in than to fill, unless its pages are huge.
#[allow(unsafe_code)]
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn prefer_huge_pages<T>(memory: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = memory.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        let length = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if length > 0 {
            let first = memory.as_mut_ptr().wrapping_byte_add(skipped).cast();
            // SAFETY: the pages are the caller's, and this advice leaves their contents alone.
            unsafe { libc::madvise(first, length, libc::MADV_HUGEPAGE) };
        }
    }
}
