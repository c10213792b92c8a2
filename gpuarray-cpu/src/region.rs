//! Access to a buffer at computed offsets, each of which is checked.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::memory::{Memory, copy, with_size};
use crate::simd::{for_lanes, vectorised};

/// A buffer that a task gathers from or scatters to.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    bytes: *mut [u8],
    memory: PhantomData<&'a Memory>,
}

// SAFETY: by `Task`'s invariant nothing writes the elements that are gathered, and only scatters,
// which are atomic, touch the elements that are scattered. A scatter-add gives each element one thread.
unsafe impl Sync for Region<'_> {}

impl<'a> Region<'a> {
    pub fn new(memory: &'a Memory) -> Self {
        Self { bytes: memory.as_raw(), memory: PhantomData }
    }

    /// Over `bytes` that are aligned for any dtype.
    pub fn of(bytes: &'a mut [u8]) -> Self {
        Self { bytes, memory: PhantomData }
    }

    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// The address of element `offset`, which is aligned because the buffer is.
    #[inline(always)]
    pub fn element<T>(&self, offset: i64) -> *mut T {
        assert!((offset as usize) < self.bytes.len() / size_of::<T>(), "access beyond a buffer");
        self.bytes.cast::<T>().wrapping_add(offset as usize)
    }

    /// `length` elements from the `first` on. There is one at least.
    pub fn elements<T: Pod>(&self, first: usize, length: usize) -> *mut [T] {
        self.element::<T>((first + length - 1) as i64);
        ptr::slice_from_raw_parts_mut(self.element(first as i64), length)
    }

    /// Gathers the elements at `offsets` from `base`.
    pub fn gather<O: Copy + Into<i64>>(&self, base: i64, offsets: &[O], lanes: &mut [u8]) {
        let length = self.bytes.len() / (lanes.len() / offsets.len());
        // Checking them all first lets both loops run with no branch.
        let place = |offset: O| base.wrapping_add(offset.into()) as usize;
        let furthest = vectorised!({
            let mut furthest = 0;
            for_lanes!(at in ; offsets => { furthest = place(offsets[at]).max(furthest); });
            furthest
        });
        assert!(furthest < length, "access beyond a buffer");
        with_size!(lanes.len() / offsets.len(), T => {
            let (lanes, first) = (cast_slice_mut::<u8, T>(lanes), self.bytes.cast::<T>());
            // SAFETY: each is within the buffer, and aligned because the buffer is.
            for_lanes!(at in lanes; offsets => { lanes[at] = unsafe { *first.add(place(offsets[at])) }; });
        });
    }

    /// Gathers so many `bytes` from the `first` on, where they lie.
    pub fn neighbours(&self, first: i64, bytes: usize) -> &'a [u8] {
        let first = usize::try_from(first).expect("access before a buffer");
        // SAFETY: they lie within the buffer, and nothing writes what is gathered.
        unsafe { &*self.elements(first, bytes) }
    }

    /// Gathers elements of `size` bytes that lie `step` apart, from offset `first` on.
    pub fn gather_run(&self, first: i64, step: i64, size: usize, lanes: &mut [u8]) {
        with_size!(size, T => {
            let lanes = cast_slice_mut::<u8, T>(lanes);
            let last = first.saturating_add(step.saturating_mul(lanes.len() as i64 - 1));
            let (from, _) = (self.element::<T>(first), self.element::<T>(last));
            // SAFETY: both ends are within the buffer, and nothing writes what is gathered.
            unsafe { copy((from, step as isize), (lanes.as_mut_ptr(), 1), lanes.len()) };
        });
    }

    /// Puts `elements` one after another from `offset` on.
    ///
    /// # Safety
    /// No other thread may touch that range.
    pub unsafe fn write<T: Copy>(&self, offset: i64, elements: &[T]) {
        if let Some(last) = elements.len().checked_sub(1) {
            let (first, _) = (self.element::<T>(offset), self.element::<T>(offset + last as i64));
            // SAFETY: both ends are within the buffer's cells, and the range is this thread's.
            unsafe { first.copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
        }
    }

    pub fn scatter(&self, conditions: &[u8], offsets: &[i64], lanes: &[u8]) {
        // Threads may write one value to one element together, which only atomics may do.
        macro_rules! store_words {
            ($Atomic:ident, $words:expr) => {{
                let elements = cast_slice(lanes).chunks_exact($words).zip(offsets).zip(conditions);
                for ((element, offset), _) in elements.filter(|&(_, &condition)| condition != 0) {
                    for (part, &word) in (0..).zip(element) {
                        let address = self.element(offset * $words + part);
                        // SAFETY: `element` gives an aligned address within the buffer's cells.
                        let cell = unsafe { $Atomic::from_ptr(address) };
                        cell.store(word, Ordering::Relaxed);
                    }
                }
            }};
        }
        match lanes.len() / offsets.len() {
            1 => store_words!(AtomicU8, 1),
            2 => store_words!(AtomicU16, 1),
            4 => store_words!(AtomicU32, 1),
            8 => store_words!(AtomicU64, 1),
            _ => store_words!(AtomicU64, 2),
        }
    }
}
