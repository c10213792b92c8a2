//! Host buffers, and strided access to them.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;

use bytemuck::Pod;
use gpuarray_core::internal::Operand;
use gpuarray_core::{Error, ErrorKind, Result};

use crate::tile::{Tile, for_each_run};

/// A buffer on the CPU device. It is not `Sync`: only a [`Port`] shares it between threads.
#[derive(Debug)]
pub struct Memory(Bytes);

#[derive(Debug)]
enum Bytes {
    Own(Box<[Cell<u128>]>),
    Borrowed(*mut [u8]),
}

// SAFETY: whoever lends memory lends it to the device, on whichever thread that is used.
unsafe impl Send for Memory {}

impl Memory {
    pub(crate) fn new(bytes: usize) -> Result<Self> {
        // Fresh pages are zero already, so this touches none of them.
        let words = bytemuck::allocation::try_zeroed_slice_box(bytes.div_ceil(16));
        let refused =
            |()| Error::new(ErrorKind::OutOfMemory, format!("cannot allocate {bytes} bytes"));
        words.map(Bytes::Own).map(Self).map_err(refused)
    }

    /// # Safety
    /// As for `Backend::borrow`.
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
            Bytes::Own(words) => ptr::slice_from_raw_parts_mut(
                words.as_ptr().cast_mut().cast(),
                size_of_val(&**words),
            ),
            Bytes::Borrowed(bytes) => *bytes,
        }
    }

    pub(crate) fn write(&self, offset: usize, data: &[u8]) {
        let to = self.address(offset, data.len());
        // SAFETY: the range is in bounds, lies in cells, and no other thread can have `self`.
        unsafe { to.copy_from_nonoverlapping(data.as_ptr(), data.len()) }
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
    operand: &'a Operand,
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
        Some(Self { origin, operand, memory: PhantomData })
    }

    /// The address of the operand's first element.
    pub fn origin(&self) -> *mut u8 {
        self.origin
    }

    /// Copies the tile's elements into `lanes`, in C order.
    pub fn load(&self, tile: &Tile, lanes: &mut [u8]) {
        with_size!(self.operand.dtype.itemsize(), T => self.load_as::<T>(tile, bytemuck::cast_slice_mut(lanes)))
    }

    pub fn store(&self, tile: &Tile, lanes: &[u8]) {
        with_size!(self.operand.dtype.itemsize(), T => self.store_as::<T>(tile, bytemuck::cast_slice(lanes)))
    }

    fn load_as<T: Pod>(&self, tile: &Tile, lanes: &mut [T]) {
        for_each_run(tile, &self.operand.strides, |run| {
            let (from, to) =
                (self.origin.cast::<T>().wrapping_offset(run.offset), &mut lanes[run.lane..]);
            // SAFETY: a tile lies within the shape, whose every element `new` found in bounds, and
            // elements are aligned because the buffer is.
            unsafe {
                match (run.stride, run.lane_step) {
                    (1, 1) => {
                        from.copy_to_nonoverlapping(to[..run.length].as_mut_ptr(), run.length)
                    }
                    (0, 1) => to[..run.length].fill(from.read()),
                    _ => (0..run.length).for_each(|k| {
                        to[k * run.lane_step] = from.offset(k as isize * run.stride).read();
                    }),
                }
            }
        });
    }

    fn store_as<T: Pod>(&self, tile: &Tile, lanes: &[T]) {
        for_each_run(tile, &self.operand.strides, |run| {
            let (from, to) =
                (&lanes[run.lane..], self.origin.cast::<T>().wrapping_offset(run.offset));
            // SAFETY: as in `load_as`; the elements lie in cells, and belong to this tile alone.
            unsafe {
                match (run.stride, run.lane_step) {
                    (1, 1) => to.copy_from_nonoverlapping(from[..run.length].as_ptr(), run.length),
                    _ => (0..run.length).for_each(|k| {
                        to.offset(k as isize * run.stride).write(from[k * run.lane_step]);
                    }),
                }
            }
        });
    }
}
