//! Householder QR, by a tree of small ones where a matrix is tall.

use super::Basis;
use super::call::{Kept, run};
use super::matrices::{
    columns, extents, identities, in_c_order, matrices, padded, rows, split, stacked,
};
use super::scale::Scale;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::layout::MAX_AXES;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::ops::manipulation::join::concat;
use crate::task::Routine;

/// The bytes of a tile on a device with no local memory, which stay in its cache.
const CACHED_BYTES: usize = 1 << 17;
/// The most bytes of local memory that a tile takes, so that several share a compute unit.
const LOCAL_BYTES: usize = 48 << 10;
const MOST_TILE_ROWS: usize = 1024;

/// `Q` with orthonormal columns and upper triangular `R`, whose product is `a`, like
/// `numpy.linalg.qr`. The signs are LAPACK's. `Q` is not computed unless it is used.
///
/// # Errors
/// If `a` has fewer than two axes.
///
/// ```
/// use gpuarray::linalg::{Basis, qr};
/// let a = gpuarray::device("cpu")?.from_slice(&[3.0, 5.0, 4.0, 10.0, 0.0, 0.0])?.reshape((3, 2))?;
/// let (q, r) = qr(&a, Basis::Reduced)?;
/// assert_eq!(q.shape(), [3, 2]);
/// assert_eq!(r.round_to(9).to_vec::<f64>()?, [-5.0, -11.0, 0.0, 2.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
pub fn qr(a: &Array, basis: Basis) -> Result<(Array, Array)> {
    let factors = |a: Array| {
        let (scaled, Scale(units)) = Scale::columns(&a)?;
        let (q, r) = of_scaled(&scaled, basis)?;
        Ok((in_c_order(q)?, in_c_order(f::multiply(r, units)?.triu(0)?)?))
    };
    matrices(a).and_then(factors).during("qr")
}

/// `R` with the Householder vectors below it, and their factors tau, as LAPACK's `geqrf` leaves them.
/// NumPy's mode `"raw"` gives the first transposed.
///
/// # Errors
/// If `a` has fewer than two axes.
pub fn qr_raw(a: &Array) -> Result<(Array, Array)> {
    let factors = |a: Array| {
        let ((scaled, Scale(units)), [m, n]) = (Scale::columns(&a)?, extents(&a));
        let [packed, tau] = run(Routine::Qr, (&scaled, Kept::Whole), None, false)?;
        let is_below = a.device().tri(m, n, -1, DType::Bool)?;
        Ok((select(&is_below, &packed, f::multiply(&packed, units)?)?, tau))
    };
    matrices(a).and_then(factors).during("qr")
}

/// The factors of matrices whose squares are in range.
pub(super) fn of_scaled(a: &Array, basis: Basis) -> Result<(Array, Array)> {
    match tile_rows(a).filter(|_| basis == Basis::Reduced) {
        Some(tile) => by_tree(a, tile),
        None => at_once(a, basis),
    }
}

fn at_once(a: &Array, basis: Basis) -> Result<(Array, Array)> {
    let [m, n] = extents(a);
    let (count, width) = (m.min(n), if basis == Basis::Complete { m } else { m.min(n) });
    let [packed, tau] = run(Routine::Qr, (a, Kept::Whole), None, false)?;
    let vectors = padded(&columns(&packed, 0, count), [(0, 0), (0, width - count)])?;
    let is_below = a.device().tri(m, width, -1, DType::Bool)?;
    let start = select(&is_below, &vectors, identities(&vectors)?)?;
    let [q] = match count {
        0 => [start],
        _ => run(Routine::FormQ, (&start, Kept::Whole), Some(&tau.expand_dims(-1)?), false)?,
    };
    Ok((q, rows(&packed, 0, width).triu(0)?))
}

/// The rows in each leaf of a tree, if one is worth having.
fn tile_rows(a: &Array) -> Option<usize> {
    let [m, n] = extents(a);
    // The rest of local memory is for a group's sums.
    let bytes = match a.device().info().local_memory {
        0 => CACHED_BYTES,
        local => local.min(LOCAL_BYTES) / 4 * 3,
    };
    let fitting = bytes.checked_div(n * a.dtype().itemsize())?.min(MOST_TILE_ROWS);
    let (tile, fewest) = match fitting >= 4 * n {
        true => (fitting, 2),
        false => (16 * n, if n <= 64 { 2 } else { 16 }),
    };
    (m >= n + fewest * tile && a.ndim() < MAX_AXES).then_some(tile)
}

/// Replaces each `tile` of rows by its R, and factorises the rest. The first `n` rows stay as they
/// are, and with them the signs, since the others only change by an orthogonal transformation.
fn by_tree(a: &Array, tile: usize) -> Result<(Array, Array)> {
    let (batch, [m, n]) = split(a);
    let tiles = (m - n) / tile;
    let head = m - tiles * tile;
    let in_tiles = |a: Array, rows| a.reshape(&stacked(batch, &[tiles, rows, n])[..]);
    let joined = |top: Array, tiled: Array, rows: usize| {
        concat(&[top, tiled.reshape(&stacked(batch, &[tiles * rows, n])[..])?], -2)
    };
    let (leaves, triangles) = at_once(&in_tiles(rows(a, head, m - head), tile)?, Basis::Reduced)?;
    let (q, r) = of_scaled(&joined(rows(a, 0, head), triangles, n)?, Basis::Reduced)?;
    let body = leaves.matmul(&in_tiles(rows(&q, head, tiles * n), n)?)?;
    Ok((joined(rows(&q, 0, head), body, tile)?, r))
}
