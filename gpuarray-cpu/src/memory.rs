//! Host buffers, and strided access to them.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;

use bytemuck::Pod;
use gpuarray_core::Result;
use gpuarray_core::internal::{Operand, zeroed};

use crate::simd::{for_lanes, vectorised};
use crate::tile::{Run, Spacing, Tile, for_each_run};

/// A cache line. No vector that is aligned within one straddles two.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Line([u8; 64]);

impl Line {
    pub const ZERO: Self = Self([0; 64]);
}

/// A buffer on the CPU device. It is not `Sync`: only a [`Port`] shares it between threads.
#[derive(Debug)]
pub struct Memory(Bytes);

#[derive(Debug)]
enum Bytes {
    /// Less the words before the first cache line, and as many after as make a line's worth.
    Own(Box<[Cell<u128>]>),
    Borrowed(*mut [u8]),
}

// SAFETY: whoever lends memory lends it to the device, on whichever thread that is used.
unsafe impl Send for Memory {}

impl Memory {
    pub(crate) fn new(bytes: usize) -> Result<Self> {
        // Fresh pages are zero already, so this touches none of them. With more alignment it would.
        let words = zeroed(bytes.div_ceil(16) + size_of::<Line>() / 16)?;
        Ok(Self(Bytes::Own(words.into_boxed_slice())))
    }

    /// # Safety
    /// As for `Interop::borrow`.
    pub(crate) unsafe fn borrowed(address: usize, bytes: usize) -> Self {
        let start = ptr::with_exposed_provenance_mut(address);
        Self(Bytes::Borrowed(ptr::slice_from_raw_parts_mut(start, bytes)))
    }

    /// The address of `length` bytes at `offset`, which must lie within the buffer.
    fn address(&self, offset: usize, length: usize) -> *mut u8 {
        let end = offset.checked_add(length);
        assert!(end.is_some_and(|end| end <= self.as_raw().len()), "access beyond a buffer");
        self.as_raw().cast::<u8>().wrapping_add(offset)
    }

    /// The whole buffer.
    pub(crate) fn as_raw(&self) -> *mut [u8] {
        match &self.0 {
            Bytes::Own(words) => {
                let (start, line) = (words.as_ptr().cast_mut().cast::<u8>(), size_of::<Line>());
                let first = start.wrapping_add(start.addr().wrapping_neg() % line);
                ptr::slice_from_raw_parts_mut(first, size_of_val(&**words) - line)
            }
            Bytes::Borrowed(bytes) => *bytes,
        }
    }

    /// Borrowed buffers may share bytes, though they are not the same.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let [one, other] = [self, other].map(Self::as_raw);
        one.addr() < other.addr() + other.len() && other.addr() < one.addr() + one.len()
    }

    pub(crate) fn write(&self, offset: usize, data: &[u8]) {
        let to = self.address(offset, data.len());
        // SAFETY: the range is in bounds, lies in cells, and no other thread can have `self`.
        unsafe { to.copy_from_nonoverlapping(data.as_ptr(), data.len()) }
    }

    /// Puts `elements`, of `size` bytes each, a `stride` apart from element `first` on.
    pub(crate) fn write_line(&self, (first, stride): (usize, isize), size: usize, elements: &[u8]) {
        let length = elements.len() / size;
        let last = first.wrapping_add_signed(stride * (length - 1) as isize);
        let [to, _] = [first, last].map(|offset| self.address(offset.saturating_mul(size), size));
        with_size!(size, T => {
            let from = bytemuck::cast_slice::<u8, T>(elements).as_ptr();
            // SAFETY: both ends are in bounds and lie in cells, and no other thread can have `self`.
            unsafe { copy((from, 1), (to.cast::<T>(), stride), length) }
        });
    }

    pub(crate) fn read(&self, offset: usize, data: &mut [u8]) {
        let from = self.address(offset, data.len());
        // SAFETY: the range is in bounds, and no other thread can have `self`.
        unsafe { from.copy_to_nonoverlapping(data.as_mut_ptr(), data.len()) }
    }
}

/// Evaluates `$body` with `$T` naming a plain type of `$size` bytes.
macro_rules! with_size {
    ($size:expr, $T:ident => $body:expr) => {
        with_size!(@ $size, $T, $body, 1 u8, 2 u16, 4 u32, 8 u64, 16 [u64; 2])
    };
    (@ $size:expr, $T:ident, $body:expr, $($bytes:literal $type:ty),*) => {
        match $size {
            $($bytes => { type $T = $type; $body })*
            other => unreachable!("no dtype has {other} bytes"),
        }
    };
}
pub(crate) use with_size;

/// An operand whose bounds have been checked, for moving tiles of the task's shape in and out.
pub(crate) struct Port<'a> {
    /// The operand's first element.
    origin: *mut u8,
    strides: &'a [isize],
    itemsize: usize,
    memory: PhantomData<&'a Memory>,
}

// SAFETY: threads work on disjoint tiles. By `Task`'s invariant, an element that one tile writes
// is neither read nor written by another.
unsafe impl Sync for Port<'_> {}

impl<'a> Port<'a> {
    /// `None` if the operand has no buffer.
    pub fn new(operand: &'a Operand, shape: &[usize], buffers: &[&'a Memory]) -> Option<Self> {
        let (memory, size) = (buffers[operand.buffer?], operand.dtype.itemsize());
        let (low, high) = operand.bounds(shape);
        let first = usize::try_from(low).expect("access before a buffer");
        let lowest = memory.address(first * size, (high.abs_diff(low) + 1) * size);
        let origin = lowest.wrapping_add(operand.offset.abs_diff(low) * size);
        Some(Self { origin, strides: &operand.strides, itemsize: size, memory: PhantomData })
    }

    /// The address of the operand's first element.
    pub fn origin(&self) -> *mut u8 {
        self.origin
    }

    /// The address of the tile's first element, and how the others follow it.
    #[inline]
    pub fn locate(&self, tile: &Tile) -> (*mut u8, Spacing) {
        let (offset, spacing) = tile.locate(self.strides);
        (self.origin.wrapping_offset(offset * self.itemsize as isize), spacing)
    }

    /// Copies the tile's elements into `lanes`, in C order.
    pub fn load(&self, tile: &Tile, lanes: &mut [u8]) {
        with_size!(self.itemsize, T => self.load_as::<T>(tile, bytemuck::cast_slice_mut(lanes)))
    }

    pub fn store(&self, tile: &Tile, lanes: &[u8]) {
        with_size!(self.itemsize, T => self.store_as::<T>(tile, bytemuck::cast_slice(lanes)))
    }

    fn load_as<T: Pod>(&self, tile: &Tile, lanes: &mut [T]) {
        assert!(lanes.len() >= tile.size());
        let (origin, lanes) = (self.origin.cast::<T>(), lanes.as_mut_ptr());
        for_each_run(tile, self.strides, |Run { offset, stride, lane, lane_step, length }| {
            // SAFETY: a tile lies within the shape, whose every element `new` found in bounds, and
            // elements are aligned because the buffer is. There are lanes for the whole tile.
            unsafe {
                copy((origin.offset(offset), stride), (lanes.add(lane), lane_step as isize), length)
            }
        });
    }

    fn store_as<T: Pod>(&self, tile: &Tile, lanes: &[T]) {
        assert!(lanes.len() >= tile.size());
        let (origin, lanes) = (self.origin.cast::<T>(), lanes.as_ptr());
        for_each_run(tile, self.strides, |Run { offset, stride, lane, lane_step, length }| {
            // SAFETY: as in `load_as`; the elements lie in cells, and belong to this tile alone.
            unsafe {
                copy((lanes.add(lane), lane_step as isize), (origin.offset(offset), stride), length)
            }
        });
    }
}

/// Copies `length` elements. Each side is its first element and the step to the next.
///
/// # Safety
/// There must be at least one, all of the first side readable, and all of the second writable and
/// apart from the first.
#[inline(always)]
pub(crate) unsafe fn copy<T: Pod>(
    (mut from, from_step): (*const T, isize),
    (mut to, to_step): (*mut T, isize),
    length: usize,
) {
    // SAFETY: the caller's promise covers every element that is touched.
    unsafe {
        match (from_step, to_step) {
            (1, 1) => from.copy_to_nonoverlapping(to, length),
            (0, 1) => {
                let (element, lanes) = (*from, std::slice::from_raw_parts_mut(to, length));
                for_lanes!(at in lanes => { lanes[at] = element; });
            }
            (-1 | 2..=4, 1) if length >= 32 => copy_close(from, from_step, to, length),
            _ => {
                let mut left = length;
                while left > 0 {
                    *to = *from;
                    (from, to) = (from.wrapping_offset(from_step), to.wrapping_offset(to_step));
                    left -= 1;
                }
            }
        }
    }
}

/// As [`copy`] into neighbours, for the small steps that vector shuffles can take.
///
/// # Safety
/// As for `copy`.
#[inline(never)]
unsafe fn copy_close<T: Pod>(from: *const T, step: isize, to: *mut T, length: usize) {
    #[inline(always)]
    unsafe fn by<T: Pod, const STEP: isize>(from: *const T, lanes: &mut [T]) {
        // SAFETY: the caller's promise covers every element that is read.
        for_lanes!(at in lanes => { lanes[at] = unsafe { *from.offset(at as isize * STEP) }; });
    }
    // SAFETY: the caller's promise is passed on.
    vectorised!(size_of::<T>() <= 8, unsafe {
        let lanes = std::slice::from_raw_parts_mut(to, length);
        match step {
            2 => by::<T, 2>(from, lanes),
            3 => by::<T, 3>(from, lanes),
            4 => by::<T, 4>(from, lanes),
            _ => by::<T, -1>(from, lanes),
        }
    });
}
