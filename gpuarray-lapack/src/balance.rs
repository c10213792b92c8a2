//! Balancing: an exact similarity after which eigenvalues are found more accurately.

use crate::number::Number;

/// How a matrix was balanced. Its row `k` is the old row `order[k]` over `scales[k]`.
pub(crate) struct Balance {
    pub order: Vec<usize>,
    pub scales: Vec<f64>,
}

/// Scales stay within this factor of 1, so that eigenvectors stay in range.
const MOST_SCALE: f64 = 1e280;

pub(crate) fn balance<T: Number>(a: &mut [T], n: usize) -> Balance {
    let mut order = Vec::from_iter(0..n);
    let (mut low, mut high) = (0, n);
    // A row or a column that is zero but for the diagonal shows an eigenvalue. It goes to an end.
    while low < high {
        let is_alone = |k: usize, [own, other]: [usize; 2]| {
            (low..high).all(|i| i == k || a[k * own + i * other].is_zero())
        };
        let (from, to) = if let Some(row) = (low..high).rev().find(|&k| is_alone(k, [1, n])) {
            high -= 1;
            (row, high)
        } else if let Some(column) = (low..high).find(|&k| is_alone(k, [n, 1])) {
            low += 1;
            (column, low - 1)
        } else {
            break;
        };
        order.swap(from, to);
        (0..n).for_each(|i| a.swap(from * n + i, to * n + i));
        a.chunks_exact_mut(n).for_each(|column| column.swap(from, to));
    }

    let (mut scales, mut has_changed) = (vec![1.0; n], true);
    while std::mem::take(&mut has_changed) {
        for k in low..high {
            let norm = |own: usize, other: usize| {
                (low..high).fold(0f64, |norm, i| norm.hypot(a[k * own + i * other].abs()))
            };
            let (column, row) = (norm(n, 1), norm(1, n));
            let factor = ((row.log2() - column.log2()) / 2.0).round().exp2();
            let is_in_range = (MOST_SCALE.recip()..MOST_SCALE).contains(&(scales[k] * factor));
            if is_in_range && column * factor + row / factor < 0.95 * (column + row) {
                for i in (0..n).filter(|&i| i != k) {
                    a[k * n + i] = a[k * n + i].scaled(factor);
                    a[i * n + k] = a[i * n + k].scaled(factor.recip());
                }
                (scales[k], has_changed) = (scales[k] * factor, true);
            }
        }
    }
    Balance { order, scales }
}
