//! The built-in operations as computations. Outputs come first in each signature.

use super::elementwise::result_layouts;
use super::routine::broadcast_layout;
use super::signature::check_parameters;
use super::{ArrayType, Computation, Inputs, Parameter, Reduction};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result, bail, error};
use crate::layout::ShortSort;
use crate::layout::{Axes, Order};
use crate::ops::dht::Dht;
use crate::ops::fft;
use crate::ops::random::Generator;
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
        Self::matmul_transposed(a, b, false, false)
    }

    /// [`matmul`](Self::matmul), which first swaps the last two axes of `a` if `transposed_a`, and
    /// of `b` if `transposed_b`. That takes no copy, and no conjugate.
    ///
    /// The types, and any transformations, are those of the arrays as they are given.
    pub fn matmul_transposed(
        a: impl Into<ArrayType>,
        b: impl Into<ArrayType>,
        transposed_a: bool,
        transposed_b: bool,
    ) -> Result<Self> {
        let (a, b) = (Parameter::input("a", a), Parameter::input("b", b));
        let output = Parameter::output("output", a.dtype().promote(b.dtype()));
        Ok(Self::of("computation", vec![output, a, b], move |inputs| {
            let factor = |name, is_transposed: bool| match inputs.array(name)? {
                array if !is_transposed => Ok(array.view()),
                array if array.ndim() < 2 => {
                    bail!(Shape, "`{name}` needs two axes to be transposed, not {}", array.ndim())
                }
                array => array.swapaxes(-1, -2),
            };
            Ok(vec![factor("a", transposed_a)?.matmul(&factor("b", transposed_b)?)?])
        }))
    }

    /// `(output, input, inverse = false)`: [`fft`](fft::fft) or [`ifft`](fft::ifft) of a complex
    /// array, chosen at each call.
    pub fn fft(input: impl Into<ArrayType>, axes: impl Into<Axes>) -> Result<Self> {
        let input = input.into();
        if !input.dtype.is_complex() {
            bail!(DType, "fft: {input} is not complex; connect a `cast` to a complex input");
        }
        Self::invertible("fft", input, axes.into(), [fft::fft, fft::ifft])
    }

    /// `(output, input, inverse = false)`: [`fftshift`](fft::fftshift) or
    /// [`ifftshift`](fft::ifftshift), chosen at each call.
    pub fn fftshift(input: impl Into<ArrayType>, axes: impl Into<Axes>) -> Result<Self> {
        Self::invertible("fftshift", input.into(), axes.into(), [fft::fftshift, fft::ifftshift])
    }

    fn invertible(name: &str, input: ArrayType, axes: Axes, ways: [Transform; 2]) -> Result<Self> {
        input.check_axes(&axes).during(name)?;
        let inverse = Parameter::scalar_or("inverse", DType::Bool, false);
        Ok(Self::of("computation", alike(input, inverse), move |inputs| {
            let transform = ways[usize::from(inputs.scalar("inverse")?.cast::<bool>())];
            Ok(vec![transform(inputs.array("input")?, axes.clone())?])
        }))
    }

    /// `(output, input, shift)`: [`Array::roll`] by an i64 that is given at each call.
    ///
    /// ```
    /// use gpuarray::{DType, kernel::Computation};
    /// let x = gpuarray::device("cpu")?.from_slice(&[1, 2, 3])?;
    /// Computation::roll(DType::I32, -1)?.call((&x, &x, 1))?;
    /// assert_eq!(x.to_vec::<i32>()?, [3, 1, 2]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn roll(input: impl Into<ArrayType>, axes: impl Into<Axes>) -> Result<Self> {
        let (input, axes) = (input.into(), axes.into());
        input.check_axes(&axes).during("roll")?;
        let parameters = alike(input, Parameter::scalar("shift", DType::I64));
        Ok(Self::of("computation", parameters, move |inputs| {
            let shift: i64 = inputs.scalar("shift")?.cast();
            Ok(vec![inputs.array("input")?.roll(shift, axes.clone())?])
        }))
    }

    /// `(output, input)`: the real [`Array::vector_norm`] of a floating-point array's entries over
    /// `axes`, as Reikna's `EntrywiseNorm`.
    pub fn norm(input: impl Into<ArrayType>, axes: impl Into<Axes>, order: f64) -> Result<Self> {
        let (input, axes) = (input.into(), axes.into());
        check_inexact(&input).and_then(|()| input.check_axes(&axes)).during("norm")?;
        if order.is_nan() {
            bail!(Value, "norm: the order is NaN; it must be a number or an infinity");
        }
        let output = Parameter::output("output", input.dtype.real_part());
        Ok(Self::of("computation", vec![output, Parameter::input("input", input)], move |inputs| {
            Ok(vec![inputs.array("input")?.vector_norm(axes.clone(), order)?])
        }))
    }

    /// `(output, input)`: the [harmonic transform](Dht) from samples on a grid to `modes`, or the
    /// `inverse`. That type's extent along each of `axes` is the number of modes there.
    ///
    /// `add_points` is empty, or has a number for each of `axes`. The samples' extents are in the
    /// [parameters](Self::parameters), and [`Dht::grid`] has their positions.
    ///
    /// # Errors
    /// If `modes` is not floating-point, lacks one of those extents, or [`Dht::new`] fails.
    pub fn dht(
        modes: impl Into<ArrayType>,
        axes: impl Into<Axes>,
        order: usize,
        add_points: &[usize],
        inverse: bool,
    ) -> Result<Self> {
        let modes = modes.into();
        let steps = harmonic_steps(&modes, &axes.into(), order, add_points)?;
        let mut samples = modes.clone();
        for (axis, dht) in &steps {
            samples.extents.iter_mut().for_each(|extents| extents[*axis] = Some(dht.points()));
        }
        let (output, input) = if inverse { (samples, modes) } else { (modes, samples) };
        let parameters =
            vec![Parameter::output("output", output), Parameter::input("input", input)];
        Ok(Self::of("computation", parameters, move |inputs| {
            let input = inputs.array("input")?;
            let step = |x: Array, (axis, dht): &(usize, Dht)| match inverse {
                true => dht.inverse(&x, *axis),
                false => dht.forward(&x, *axis),
            };
            // 16-bit floats are rounded once, not after each axis.
            let start = input.view().into_dtype(input.dtype().widened())?;
            let result = steps.iter().try_fold(start, step)?;
            let is_new = !steps.is_empty();
            Ok(vec![if is_new {
                result.into_dtype(input.dtype())?
            } else {
                input.cast(input.dtype())?
            }])
        }))
    }

    /// `(output, generator)`: what `draw` makes of a generator, a shape and a dtype, as Reikna's
    /// `CBRNG`. Each call gives new numbers.
    ///
    /// The shape is the output's, its type's, or the [call's](super::Arguments::with_shape).
    ///
    /// ```
    /// use gpuarray::{DType, kernel::Computation, random::Generator};
    /// let dice = Computation::random(DType::U8, |rng, shape, dtype| rng.integers(1..=6, shape, dtype))?;
    /// let cpu = gpuarray::device("cpu")?;
    /// let (throws, mut rng) = (cpu.empty(600, DType::U8)?, Generator::new(cpu, 1));
    /// dice.call((&throws, &mut rng))?;
    /// assert_eq!((throws.min(..)?.item::<u8>()?, throws.max(..)?.item::<u8>()?), (1, 6));
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn random(
        output: impl Into<ArrayType>,
        draw: impl Fn(&mut Generator, &[usize], DType) -> Result<Array> + Send + Sync + 'static,
    ) -> Result<Self> {
        let parameters = [Parameter::output("output", output), Parameter::generator("generator")];
        Self::new(parameters, move |inputs| {
            let (shape, layouts) =
                result_layouts(inputs, |_| true, |shape| broadcast_layout(inputs, &[], shape))?;
            Ok(vec![draw(&mut inputs.generator("generator")?, &shape, layouts[0].0)?])
        })
    }
}

type Transform = fn(&Array, Axes) -> Result<Array>;

/// An `output` and an `input` of one type, and then `scalar`.
fn alike(input: ArrayType, scalar: Parameter) -> Vec<Parameter> {
    vec![Parameter::output("output", input.clone()), Parameter::input("input", input), scalar]
}

fn check_inexact(input: &ArrayType) -> Result<()> {
    if !input.dtype.is_inexact() {
        bail!(DType, "{input} is not floating-point; connect a `cast` to an input that is");
    }
    Ok(())
}

/// Each of `axes`, with its transform.
fn harmonic_steps(
    modes: &ArrayType,
    axes: &Axes,
    order: usize,
    add_points: &[usize],
) -> Result<Vec<(usize, Dht)>> {
    check_inexact(modes).during("dht")?;
    let unknown = || error!(Shape, "dht: {modes} does not tell how many modes; fix its shape");
    let extents = modes.extents().ok_or_else(unknown)?;
    let axes = axes.resolve(extents.len()).during("dht")?;
    if !add_points.is_empty() && add_points.len() != axes.len() {
        bail!(Value, "dht: there are {} axes, but {} add_points", axes.len(), add_points.len());
    }
    let step = |(k, &axis): (usize, &usize)| {
        let added = add_points.get(k).copied().unwrap_or(0);
        Ok((axis, Dht::new(extents[axis].ok_or_else(unknown)?, order, added)?))
    };
    let mut steps: Vec<_> = axes.iter().enumerate().map(step).collect::<Result<_>>()?;
    // A product along one of the last two axes can take the output's transformation.
    steps.sort_short_by_key(|&(axis, _)| axis);
    Ok(steps)
}
