//! The elements that a mask chooses, before anything has asked how many there are.

use super::Array;
use crate::error::Result;
use crate::graph::Input;
use crate::layout::{Layout, Order};

/// A flat array whose length is not yet known. Later writes to what it was made of leave it alone.
///
/// The engine may count it at any time. Its parts are then gone.
pub(crate) struct Uncounted {
    /// A view of none of its elements.
    empty: Array,
    /// Dense layouts like those of its values and its mask.
    layouts: [Layout; 2],
}

impl Uncounted {
    /// The `values` where `mask`, which is bool and has their shape, is true, in C order. That shape
    /// is not empty.
    pub fn new(values: &Array, mask: &Array) -> Result<Self> {
        mask.check_on(values.device())?;
        let views = [values, mask].map(|it| (it.cell(), it.dtype, it.layout.squeezed()));
        let cell = values.device().lock_to_add()?.defer_selection(views)?;
        let empty = Array::new(values.device(), cell, Layout::from_axes([(0, 1)], 0), values.dtype);
        let layouts = [values, mask].map(|it| Layout::dense_like(it.shape(), &[it.strides()]));
        Ok(Self { empty, layouts })
    }

    /// An empty array of its dtype, on its device.
    pub fn empty(&self) -> &Array {
        &self.empty
    }

    /// A copy of all the values, chosen or not.
    pub fn values(&self) -> Option<Array> {
        self.part(0)
    }

    pub fn mask(&self) -> Option<Array> {
        self.part(1)
    }

    fn part(&self, which: usize) -> Option<Array> {
        let (device, layout) = (self.empty.device(), &self.layouts[which]);
        let mut engine = device.lock();
        let part = engine.uncounted(self.empty.cell())?.into_iter().nth(which)?;
        let dtype = part.dtype;
        let cell = engine.defer_copy(part, layout.squeezed());
        Some(Array::new(device, cell, layout.clone(), dtype))
    }

    /// Whether it is certain that `mask` chose its elements.
    pub fn is_chosen_by(&self, mask: &Array) -> bool {
        mask.device() == self.empty.device() && mask.shape() == &self.layouts[1].shape[..] && {
            let engine = mask.device().lock();
            let same = |[_, own]: [_; 2]| {
                engine.have_same_elements(&Input::View(own), &mask.as_input(&engine))
            };
            engine.uncounted(self.empty.cell()).is_some_and(same)
        }
    }

    /// Whether it is certain that one mask chose the elements of both.
    pub fn is_chosen_like(&self, other: &Self) -> bool {
        let device = self.empty.device();
        device == other.empty.device() && self.layouts[1].shape == other.layouts[1].shape && {
            let engine = device.lock();
            let mask =
                |of: &Self| engine.uncounted(of.empty.cell()).map(|[_, mask]| Input::View(mask));
            mask(self).zip(mask(other)).is_some_and(|(a, b)| engine.have_same_elements(&a, &b))
        }
    }

    pub fn is_counted(&self) -> bool {
        self.empty.device().lock().uncounted(self.empty.cell()).is_none()
    }

    /// The chosen elements. Every call gives a view of the same storage.
    pub fn counted(&self) -> Result<Array> {
        let cell = self.empty.cell();
        let length = self.empty.device().retrying(|engine| engine.length_of_selection(cell))?;
        Ok(self.empty.with_any_layout(Layout::contiguous(&[length], Order::C)))
    }
}
