//! One small program for each way that the templates run, on an input of any dtype and strides.

use gpuarray::kernel::{Parameter, RawElementwise};
use gpuarray::linalg::{self, Basis, Transpose, Triangle};
use gpuarray::{Array, Axes, DType, Kind, Order, PadMode, Result, fft, s};
use gpuarray_core::internal::{Omitted, SegmentSums, Sliding};

use crate::support::host;

pub struct Family {
    pub name: &'static str,
    /// The input is two arrays of this shape, stacked.
    pub half: &'static [usize],
    /// Exact for small whole numbers, in whatever order it adds.
    pub program: fn(&Array) -> Result<Array>,
}

impl Family {
    pub fn shape(&self) -> Vec<usize> {
        [&[2], self.half].concat()
    }

    /// Whether the simulator takes seconds over it.
    pub fn is_long(&self) -> bool {
        self.half.iter().product::<usize>() > 4000
    }

    /// Runs the program on an `input`, and compares it with the CPU unless it fails.
    pub fn check(&self, input: impl Fn() -> Array) -> Result<()> {
        let got = (self.program)(&input())?;
        got.eval()?;
        let input = input();
        let want = (self.program)(&input.to_device(gpuarray::device("cpu")?)?).unwrap();
        assert!(host(&got) == host(&want), "{} of {input:?}", self.name);
        Ok(())
    }
}

const fn family(
    name: &'static str,
    half: &'static [usize],
    program: fn(&Array) -> Result<Array>,
) -> Family {
    Family { name, half, program }
}

pub const FAMILIES: &[Family] =
    &[
        family("map", &[1100], |x| Ok(x + 1)),
        family("stencil", &[127, 67], |x| {
            Ok(x.index(s![.., 2.., 1..])? - x.index(s![.., ..-2, ..-1])?)
        }),
        family("crops", &[37, 231], |x| Ok(x.index(s![.., .., 2..])? - x.index(s![.., .., ..-2])?)),
        family("outer difference", &[127, 67], |x| {
            Ok(x.index(s![.., .., ..1])? - x.index(s![.., ..1, ..])?)
        }),
        family("transpose", &[33, 35], |x| Ok(x.swapaxes(1, 2)?.copy_in(Order::C))),
        family("windows", &[9, 11], |x| {
            Ok((x + 1).roll([1, 3], [0, 2])?
                - x.pad(&[(1, 0)], PadMode::Edge)?.index(s![..-1, ..-1, ..-1])?)
        }),
        family("runs of writes", &[3, 300], |x| swept(x, Ok)),
        family("runs of sums", &[3, 300], |x| swept(x, |row| row.sum_as(.., row.dtype()))),
        family("raw map", &[300], doubled_in_c),
        family("short sums", &[70, 3], |x| x.sum(2)),
        family("row sums", &[3, 700], |x| x.sum(2)),
        family("column peaks", &[70, 9], |x| x.argmax(1)),
        family("distances", &[33, 16], |x| (x.expand_dims(1)? - x.expand_dims(2)?).sum(3)),
        family("centred rows", &[3, 300], |x| Ok(x - x.sum_as(Axes::keep(2), x.dtype())?)),
        family("row scans", &[1100], |x| x.cumulative_sum(1)),
        family("column scans", &[70, 9], |x| x.cumulative_sum(1)),
        family("correlations", &[20, 37], correlated),
        family("segment sums", &[1000], in_segments),
        family("mask", &[600], |x| x.index(s![x.ne(0)])),
        family("scatter-add", &[40], counted),
        family("short sorts", &[2, 50], |x| x.argsort(2)),
        family("long sorts", &[4100], |x| x.argsort(1)),
        family("medians", &[4101], |x| Ok(x.real().median(1)?.astype(DType::F32))),
        family("short top-k", &[5, 20], |x| x.top_k_indices(3, 2, DType::I64)),
        family("top-k of lines", &[600], |x| x.top_k_indices(5, 1, DType::I64)),
        family("top-k of columns", &[600, 2], |x| x.top_k_indices(5, 1, DType::I64)),
        family("split top-k", &[8300], |x| x.top_k_indices(1100, 1, DType::I64)),
        family("tiny products", &[3, 3], |x| x.matmul(x)),
        family("tiled products", &[18, 18], |x| x.matmul(x)),
        family("transforms", &[360], round_trip),
        family("prime transforms", &[17], round_trip),
        family("tiny systems", &[5, 3, 3], solved),
        family("small systems", &[6, 6], solved_by_factors),
        family("large systems", &[66, 66], solved),
        family("Cholesky factors", &[6, 6], through_cholesky),
        family("QR factors", &[7, 5], through_qr),
        family("small spectra", &[5, 5], through_eigh),
        family("large spectra", &[66, 66], through_eigh),
        family("singular values", &[3, 3], through_svd),
    ];

/// In a dtype that can be factorised, and far from singular.
fn dominant(x: &Array) -> Result<Array> {
    let dtype = if x.dtype().kind() == Kind::Complex { x.dtype() } else { DType::F32 };
    let &[.., rows, columns] = x.shape() else { unreachable!() };
    Ok(x.astype(dtype) + x.device().eye(rows, columns, 0, dtype)? * (6 * rows))
}

fn rounded(x: Result<Array>) -> Result<Array> {
    Ok(x?.real().round().astype(DType::I32))
}

fn solved(x: &Array) -> Result<Array> {
    let a = dominant(x)?.flip(-2)?;
    rounded(linalg::solve(&a, &a.matmul(&x.astype(a.dtype()))?))
}

fn solved_by_factors(x: &Array) -> Result<Array> {
    let a = dominant(x)?.flip(-2)?;
    let (lu, pivots) = linalg::lu_factor(&a)?;
    rounded(linalg::lu_solve(&lu, &pivots, Transpose::No, &a.matmul(&x.astype(a.dtype()))?))
}

fn through_cholesky(x: &Array) -> Result<Array> {
    let factor = linalg::cholesky(&dominant(x)?, Triangle::Lower)?;
    rounded(factor.matmul(&factor.swapaxes(-1, -2)?))
}

fn through_qr(x: &Array) -> Result<Array> {
    let (q, r) = linalg::qr(&dominant(x)?, Basis::Reduced)?;
    rounded(q.matmul(&r))
}

fn through_eigh(x: &Array) -> Result<Array> {
    let (values, vectors) = linalg::eigh(&dominant(x)?, Triangle::Lower)?;
    rounded((&vectors * values.expand_dims(-2)?).matmul(&vectors.conj().swapaxes(-1, -2)?))
}

fn through_svd(x: &Array) -> Result<Array> {
    let (u, s, vh) = linalg::svd(&dominant(x)?, Basis::Reduced)?;
    rounded((u * s.expand_dims(-2)?).matmul(&vh))
}

fn doubled_in_c(x: &Array) -> Result<Array> {
    if x.device().info().backend == "cpu" {
        return Ok(x.real().astype(DType::I32) * 2);
    }
    let parameters = [Parameter::output("y", DType::I32), Parameter::input("x", DType::I32)];
    let (kernel, y) = (
        RawElementwise::new(parameters, "", "y = 2 * x")?,
        x.device().empty(x.shape(), DType::I32)?,
    );
    // SAFETY: the numbers are too small to overflow.
    unsafe { kernel.call((&y, x.real().astype(DType::I32))) }?;
    Ok(y)
}

/// Adds to each row what `term` makes of the row before it and a row of `x`.
fn swept(x: &Array, term: fn(Array) -> Result<Array>) -> Result<Array> {
    let rows = x.device().zeros(x.shape(), x.dtype())?;
    for i in 0..3 {
        let term = term(x.index(s![.., i])? + rows.index(s![.., i - 1])?.flip(1)?.ne(0))?;
        rows.at(s![.., i]).add(term)?;
    }
    Ok(rows)
}

fn correlated(x: &Array) -> Result<Array> {
    let (x, beyond, omitted) = (x.real(), PadMode::Symmetric, Omitted::Nothing);
    let (weights, before) = (&x.index(s![..1, ..3, ..2])?, &[0, 1, 1]);
    let sliding = Sliding { weights, before, shape: x.shape(), beyond, omitted, dtype: DType::F32 };
    Ok(sliding.over(&x)?.unwrap())
}

fn in_segments(x: &Array) -> Result<Array> {
    // The pointers depend on both halves, so that every launch may take wide indices.
    let (values, pointers) = (&x.reshape(-1)?, &x.index(s![.., 0])?.ne(9).astype(DType::I32));
    let pointers = &(pointers * x.device().from_slice(&[3, 1900])?);
    SegmentSums { pointers, values, factors: None, keeps_zeros_signed: false }.of(x.dtype())
}

fn counted(x: &Array) -> Result<Array> {
    // Narrower sums do not go by atomics.
    let totals =
        x.device().zeros(3, if x.dtype() == DType::I8 { DType::I32 } else { x.dtype() })?;
    let places = x.device().arange(0, x.size(), 1, DType::I32)?.reshape(x.shape())? % 3;
    totals.at(s![places]).add(x)?;
    Ok(totals)
}

fn round_trip(x: &Array) -> Result<Array> {
    let dtype = if x.dtype() == DType::ComplexF64 { x.dtype() } else { DType::ComplexF32 };
    Ok(fft::ifft(&fft::fft(&x.astype(dtype), 1)?, 1)?.real().round().astype(DType::I32))
}
