//! Sums that take over the last step of their load stage, whose results then go through no register.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::cast_slice;
use gpuarray_core::DType;
use gpuarray_core::internal::{BinaryOp, Fold, FoldKind, Instr, Stage, UnaryOp};

use super::{Joiner, total_of_pairs};
use crate::lanes::Lanes;
use crate::machine::is_fixed;
use crate::math::Real;
use crate::simd::{for_lanes, vectorised};

/// If `fold` is such a sum: the stage that stops a step short of `load`, and what joins its results.
pub(crate) fn absorbing(fold: &Fold, load: &Stage) -> Option<(Stage, Box<dyn Joiner>)> {
    let ([FoldKind::Binary(BinaryOp::Add)], &[term]) = (&fold.kinds[..], &load.program.results[..])
    else {
        return None;
    };
    let node = load.program.nodes[term.index()];
    let operands: Vec<_> = match node.instr {
        Instr::Unary(UnaryOp::Square, a) => vec![a, a],
        _ => node.instr.reads().collect(),
    };
    if !operands.iter().all(|&reg| is_fixed(&load.program, reg)) {
        return None;
    }
    let multiplies = matches!(
        node.instr,
        Instr::Binary(BinaryOp::Multiply, ..) | Instr::Unary(UnaryOp::Square, _)
    );
    let joiner: Box<dyn Joiner> = match (node.dtype, node.instr) {
        (DType::F32, _) if multiplies => Box::new(Products::<f32>(PhantomData)),
        (DType::F64, _) if multiplies => Box::new(Products::<f64>(PhantomData)),
        (DType::I64 | DType::U64, Instr::Cast(a))
            if matches!(load.program.dtype(a), DType::Bool | DType::U8) =>
        {
            Box::new(Bytes)
        }
        _ => return None,
    };
    let mut shorter = load.clone();
    Arc::make_mut(&mut shorter.program).results = operands;
    Some((shorter, joiner))
}

/// The sum of the products of two results. It rounds as if they had been multiplied first.
struct Products<T>(PhantomData<T>);

impl<T: Real + Send + Sync> Joiner for Products<T> {
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]) {
        let (totals, [a, b]) =
            (totals[0].elements::<T>(), [lifted[0], lifted[1]].map(cast_slice::<u8, T>));
        vectorised!(for_lanes!(at in totals; a, b => { totals[at] = totals[at] + a[at] * b[at]; }));
    }

    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        let [a, b] =
            [lifted[0], lifted[1]].map(|all| cast_slice::<u8, T>(all).chunks_exact(length));
        let totals = &mut totals[0].elements::<T>()[first..];
        vectorised!(for (total, (a, b)) in totals.iter_mut().zip(a.zip(b)) {
            *total = total_of_pairs([a, b], T::zero(), |a, b| a * b, |a, b| a + b);
        });
    }
}

/// The sum of unsigned bytes, in 64 bits.
struct Bytes;

impl Joiner for Bytes {
    fn absorb(&self, totals: &mut [Lanes], lifted: &[&[u8]]) {
        let (totals, bytes) = (totals[0].elements::<u64>(), lifted[0]);
        vectorised!(for_lanes!(at in totals; bytes => { totals[at] += u64::from(bytes[at]); }));
    }

    fn fold_rows(&self, totals: &mut [Lanes], first: usize, lifted: &[&[u8]], length: usize) {
        let totals = totals[0].elements::<u64>()[first..].iter_mut();
        for (total, row) in totals.zip(lifted[0].chunks_exact(length)) {
            *total = if length < 64 {
                row.iter().map(|&byte| u64::from(byte)).sum()
            } else {
                sum_of_bytes(row)
            };
        }
    }
}

pub(crate) fn sum_of_bytes(bytes: &[u8]) -> u64 {
    vectorised!({
        let mut total = 0;
        // So few cannot overflow 16 bits.
        for some in bytes.chunks(256) {
            let mut sum = 0_u16;
            for_lanes!(at in ; some => { sum += u16::from(some[at]); });
            total += u64::from(sum);
        }
        total
    })
}
