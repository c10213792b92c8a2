//! Eager arrays on the host, which share none of the library's layouts or scheduling.
//!
//! The model does no arithmetic: for each step it uploads fresh copies of its operands.

use std::cell::RefCell;
use std::rc::Rc;

use gpuarray::{Array, DType, Device, Order};
use ndarray::{ArrayD, Axis, Slice};

use super::steps::View;
use crate::support::shared_cpu;

/// A storage's bytes, and which of its elements each position of this view shows.
#[derive(Clone)]
pub struct Model {
    bytes: Rc<RefCell<Vec<u8>>>,
    places: ArrayD<usize>,
    dtype: DType,
}

fn bytes_of(array: &Array) -> Vec<u8> {
    let flat = array.contiguous(Order::C).reshape(-1).unwrap();
    flat.reinterpret(DType::U8).unwrap().to_vec().unwrap()
}

impl Model {
    pub fn of(array: &Array) -> Self {
        let places = ArrayD::from_shape_vec(array.shape(), (0..array.size()).collect()).unwrap();
        Self { bytes: Rc::new(bytes_of(array).into()), places, dtype: array.dtype() }
    }

    pub fn upload(&self) -> Array {
        self.upload_to(shared_cpu())
    }

    pub fn upload_to(&self, cpu: Device) -> Array {
        let (all, size) = (self.bytes.borrow(), self.dtype.itemsize());
        let shown = self.places.iter().flat_map(|&place| &all[place * size..][..size]);
        let flat = cpu.from_slice(&shown.copied().collect::<Vec<u8>>()).unwrap();
        flat.reinterpret(self.dtype).unwrap().reshape(self.places.shape()).unwrap()
    }

    pub fn assign(&self, values: &Array) {
        let (mut all, size) = (self.bytes.borrow_mut(), self.dtype.itemsize());
        for (&place, element) in self.places.iter().zip(bytes_of(values).chunks(size)) {
            all[place * size..][..size].copy_from_slice(element);
        }
    }

    /// The view, or a copy of it unless `is_alias`: whether a reshape copies depends on strides.
    pub fn view(&self, view: View, is_alias: bool) -> Self {
        let all = self.places.view();
        let (first, last) = (Axis(0), Axis(all.ndim().saturating_sub(1)));
        let rows = all.shape().first().copied().unwrap_or(0);
        let places = match view {
            View::Whole => all.to_owned(),
            View::Transpose => all.t().to_owned(),
            View::Flip => all.slice_axis(first, Slice::new(0, None, -1)).to_owned(),
            View::SkipFirst => all.slice_axis(first, Slice::from(rows.min(1)..)).to_owned(),
            View::SkipLast => {
                all.slice_axis(first, Slice::from(..rows.saturating_sub(1))).to_owned()
            }
            View::Inner => all.slice_axis(last, Slice::from(all.len_of(last).min(1)..)).to_owned(),
            View::EveryOther => all.slice_axis(last, Slice::new(0, None, 2)).to_owned(),
            View::FirstRow => all.index_axis(first, 0).to_owned(),
            View::LastColumn => all.index_axis(last, all.len_of(last) - 1).to_owned(),
            View::NewAxis => all.to_owned().insert_axis(Axis(all.ndim().min(1))),
            View::Flatten => ndarray::Array::from_iter(all.iter().copied()).into_dyn(),
            View::Broadcast => all.broadcast([&[2], all.shape()].concat()).unwrap().to_owned(),
        };
        let viewed = Self { places, ..self.clone() };
        if is_alias { viewed } else { Self::of(&viewed.upload()) }
    }
}
