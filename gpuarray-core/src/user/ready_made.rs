//! The built-in operations as computations. Outputs come first in each signature.

use super::signature::check_parameters;
use super::{ArrayType, Computation, Inputs, Parameter, Reduction};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail};
use crate::layout::{Axes, Order};
use crate::ops::fft;
use crate::ops::reductions::scan::Along;

impl Computation {
    /// [`Reduction::reduce`]: an output for each accumulator, and then the reduction's parameters.
    pub fn reduce(reduction: &Reduction, axes: impl Into<Axes>) -> Result<Self> {
        let axes = axes.into();
        Self::folding("reduce", reduction, move |reduction, lifted| {
            reduction.fold_axes(&lifted, &axes)
        })
    }

    /// [`Reduction::scan`], with the same signature as [`reduce`](Self::reduce). Several `axes`
    /// form one sequence, in which the last given runs fastest.
    pub fn scan(reduction: &Reduction, axes: impl Into<Axes>, exclusive: bool) -> Result<Self> {
        let (axes, along) =
            (axes.into(), if exclusive { Along::exclusive(-1) } else { (-1).into() });
        Self::folding("scan", reduction, move |reduction, lifted| {
            let (shape, scanned) = (lifted[0].shape(), axes.resolve(lifted[0].ndim())?);
            if let [axis] = scanned[..] {
                return reduction.fold_along(&lifted, along.moved_to(axis));
            }
            let last: Vec<_> = (shape.len() - scanned.len()..shape.len()).collect();
            let moved = lifted.iter().map(|part| part.moveaxis(&scanned[..], &last[..]));
            let moved: Vec<Array> = moved.collect::<Result<_>>()?;
            let (lines, sequence) = moved[0].shape().split_at(shape.len() - scanned.len());
            let flat = [lines, &[sequence.iter().product()]].concat();
            let flat: Vec<_> =
                moved.iter().map(|part| part.reshape(&flat[..])).collect::<Result<_>>()?;
            let back = |totals: &Array| {
                totals.reshape(moved[0].shape())?.moveaxis(&last[..], &scanned[..])
            };
            reduction.fold_along(&flat, along)?.iter().map(back).collect()
        })
    }

    fn folding(
        name: &'static str,
        reduction: &Reduction,
        fold: impl Fn(&Reduction, Vec<Array>) -> Result<Vec<Array>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let (parameters, reduction) =
            ([reduction.outputs(), reduction.parameters()].concat(), reduction.clone());
        check_parameters(&parameters).during(name)?;
        Ok(Self::of(name, parameters, move |&Inputs { slots, device, guide, .. }| {
            fold(&reduction, reduction.lift(device, &slots[reduction.outputs().len()..], guide)?)
        }))
    }

    /// `(output, input)`: a C-ordered copy with the axes in the order given.
    pub fn transpose(input: impl Into<ArrayType>, axes: impl Into<Axes>) -> Result<Self> {
        let (input, axes) = (input.into(), axes.into());
        let mut output = input.clone();
        if let Some(extents) = input.extents() {
            let order = axes.resolve(extents.len()).during("transpose")?;
            if order.len() != extents.len() {
                bail!(
                    Value,
                    "transpose: {input} needs {} axes, not {}",
                    extents.len(),
                    order.len()
                );
            }
            output.extents = Some(order.iter().map(|&axis| extents[axis]).collect());
        }
        let parameters =
            vec![Parameter::output("output", output), Parameter::input("input", input)];
        Ok(Self::of("transpose", parameters, move |inputs| {
            Ok(vec![inputs.array("input")?.permute_dims(axes.clone())?.try_copy(Order::C)?])
        }))
    }

    /// `(output, a, b)`: [`Array::matmul`].
    pub fn matmul(a: impl Into<ArrayType>, b: impl Into<ArrayType>) -> Result<Self> {
        let (a, b) = (Parameter::input("a", a), Parameter::input("b", b));
        let output = Parameter::output("output", a.dtype().promote(b.dtype()));
        Ok(Self::of("computation", vec![output, a, b], |inputs| {
            Ok(vec![inputs.array("a")?.matmul(inputs.array("b")?)?])
        }))
    }

    /// `(output, input, inverse = false)`: [`fft`](fft::fft) or [`ifft`](fft::ifft) of a complex
    /// array, chosen at each call.
    pub fn fft(input: impl Into<ArrayType>, axes: impl Into<Axes>) -> Result<Self> {
        let (input, axes) = (input.into(), axes.into());
        if !input.dtype.is_complex() {
            bail!(DType, "fft: {input} is not complex; connect a `cast` to a complex input");
        }
        input.ndim().map(|ndim| axes.resolve(ndim)).transpose().during("fft")?;
        let inverse = Parameter::scalar_or("inverse", DType::Bool, false);
        let arrays = [Parameter::output("output", input.clone()), Parameter::input("input", input)];
        Ok(Self::of("computation", arrays.into_iter().chain([inverse]).collect(), move |inputs| {
            let transform = if inputs.scalar("inverse")?.cast() { fft::ifft } else { fft::fft };
            Ok(vec![transform(inputs.array("input")?, axes.clone())?])
        }))
    }
}
