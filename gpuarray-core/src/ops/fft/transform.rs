//! Turns a call into a transform's task, with ordinary operations before and after it.

use smallvec::smallvec;

use super::Over;
use crate::array::{Array, defer_primitive};
use crate::backend::{Question, TransformOffer};
use crate::dtype::DType;
use crate::error::{Result, bail};
use crate::expr::{Builder, Regs};
use crate::graph::{Expansion, Fusing, Primitive, Prologue};
use crate::kernels::is_smooth;
use crate::layout::{Dims, Layout, Order, checked_size, memory_order};
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::pad::PadMode;
use crate::task::{Fft, FftKind, Task};

/// Which side of a real transform is Hermitian.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    /// The spectrum, if either.
    Usual,
    /// The signal. Conjugating it turns a real transform into the one in the other direction.
    InSignal,
}

pub(super) fn transform(
    x: &Array,
    over: &Over,
    kind: FftKind,
    symmetry: Symmetry,
) -> Result<Array> {
    let (axes, signal) = over.resolve(x.shape(), kind == FftKind::ToReal)?;
    if kind == FftKind::FromReal && x.dtype().is_complex() {
        bail!(DType, "the input must be real, not {}; use `fft`, or take its `real`", x.dtype());
    }
    let mut spectrum = signal.clone();
    match (kind, axes.last()) {
        (FftKind::Forward | FftKind::Inverse, Some(_)) => {}
        (FftKind::Forward | FftKind::Inverse, None) => return x.cast(x.dtype()),
        (_, Some(&halved)) => spectrum[halved] = signal[halved] / 2 + 1,
        (_, None) => bail!(Value, "a real transform needs at least one axis"),
    }
    let dtype = x.inferred(x.dtype().complex_for().unwrap_or(DType::ComplexF64));
    checked_size(&signal, dtype)?;

    let is_flipped = symmetry == Symmetry::InSignal;
    let is_inverse = kind.is_inverse();
    let count = axes.iter().map(|&axis| signal[axis] as f64).product();
    let factor = over.norm.factor(count, is_inverse != is_flipped);
    // NumPy keeps 16 bits only here, where no complex array comes between.
    let stays_half = kind == FftKind::ToReal && x.dtype().is_half() && axes.len() == 1;

    let mut input = resized(x, if is_inverse { &spectrum } else { &signal })?;
    if is_flipped && input.dtype().is_complex() {
        input = f::conj(&input)?;
    }
    let order = match x.layout().any_order() {
        // Cutting and then padding would lose it.
        Order::F => (0..x.ndim()).rev().collect(),
        Order::C => memory_order(input.shape(), &[input.strides()]),
    };
    let work = Transforming { kind, dtype, signal, spectrum, axes, order, is_for_library: false };
    let mut result = work.defer(input)?;
    if factor != 1.0 {
        result = f::multiply(result, factor)?;
    }
    if is_flipped && result.dtype().is_complex() {
        result = f::conj(&result)?;
    }
    if stays_half { result.cast(x.dtype()) } else { Ok(result) }
}

/// `x`, cut short or padded with zeros to `shape`.
fn resized(x: &Array, shape: &[usize]) -> Result<Array> {
    let (mut kept, mut widths) = (x.view(), Vec::new());
    for (axis, (&extent, &wanted)) in x.shape().iter().zip(shape).enumerate() {
        if wanted < extent {
            kept = kept.narrowed(axis, 0, wanted);
        }
        widths.push((0, wanted.saturating_sub(extent)));
    }
    if kept.shape() == shape { Ok(kept) } else { kept.pad(&widths, PadMode::Constant(0.into())) }
}

/// An unscaled transform. The fields are [`Fft`]'s, with the axes numbered as the user's are.
#[derive(Clone, Hash)]
struct Transforming {
    kind: FftKind,
    dtype: DType,
    signal: Dims,
    spectrum: Dims,
    /// A real transform halves the last.
    axes: Dims,
    /// All axes, from outermost in memory to innermost.
    order: Dims,
    is_for_library: bool,
}

impl Transforming {
    fn defer(mut self, mut input: Array) -> Result<Array> {
        // A transform of length 1 changes nothing, but one axis is needed, and so is the halved.
        let last = self.axes[self.axes.len() - 1];
        let is_real = self.kind.is_real();
        let has_work = self.axes.iter().any(|&axis| self.signal[axis] > 1);
        self.axes.retain(|axis| self.signal[*axis] > 1 || *axis == last && (is_real || !has_work));

        let device = input.device();
        let is_to_real_over_many = self.kind == FftKind::ToReal && self.axes.len() > 1;
        if is_to_real_over_many && device.ask_libraries(Question::HasTransforms) {
            // Libraries want a Hermitian input, which can be arranged only along a single axis.
            let axes = self.axes.drain(..self.axes.len() - 1).collect();
            let signal = self.spectrum.clone();
            input = Self { kind: FftKind::Inverse, signal, axes, ..self.clone() }.defer(input)?;
        }
        let real = self.dtype.real_part();
        let (from, to, shape) = match self.kind {
            FftKind::Forward | FftKind::Inverse => (self.dtype, self.dtype, &self.signal),
            FftKind::FromReal => (real, self.dtype, &self.spectrum),
            FftKind::ToReal => (self.dtype, real, &self.signal),
        };
        if input.dtype() != from {
            input = input.cast(from)?;
        }
        let layout = Layout::dense(shape, self.order.iter().copied());
        self.is_for_library = device.ask_libraries(Question::TakesTransform(self.offer(&input)));
        let fusing = if self.is_for_library { Fusing::Plain } else { Fusing::Full };
        defer_primitive(self, &[&input], fusing, layout, to)
    }

    fn offer(&self, input: &Array) -> TransformOffer<'_> {
        let dense = Layout::dense(input.shape(), self.order.iter().copied());
        TransformOffer {
            kind: self.kind,
            dtype: self.dtype,
            signal: &self.signal,
            axes: &self.axes,
            order: &self.order,
            is_dense: dense.squeezed().strides == input.layout().squeezed().strides,
            byte_offset: input.layout().offset * input.dtype().itemsize(),
            is_smooth: is_smooth(self.signal[self.axes[self.axes.len() - 1]]),
        }
    }
}

impl Primitive for Transforming {
    fn name(&self) -> &'static str {
        "fft"
    }

    fn results(&self, epilogue: &mut Builder) -> Regs {
        let element = epilogue.arguments([self.dtype].into_iter())[0];
        let is_real = self.kind == FftKind::ToReal;
        smallvec![if is_real { epilogue.cast(element, self.dtype.real_part()) } else { element }]
    }

    fn expand(&self, into: &mut Expansion) {
        let Self { kind, dtype, signal, spectrum, mut axes, order, is_for_library } = self.clone();
        let Prologue { mut stage, values } = into.prologue();
        let element = stage.expr.cast(values[0], dtype);
        if kind != FftKind::ToReal {
            axes.reverse();
        }
        let (load, store) = (stage.finish(vec![element]), into.epilogue());
        let task = Fft { kind, dtype, signal, spectrum, axes, load, store, is_for_library };
        into.tasks.push(Task::Fft(task.merged(&order)));
    }
}
