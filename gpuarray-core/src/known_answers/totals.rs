//! The tests of the templates that reduce, scan and accumulate.

use super::answers::{Outcome, expect, numbers};
use crate::device::Device;
use crate::dtype::DType;
use crate::layout::Axes;
use crate::ops::elementwise::functions as f;
use crate::ops::indexing::tally;
use crate::ops::reductions::segment_sums::SegmentSums;

pub(super) fn long(device: Device) -> Outcome {
    let (rows, width) = (71, 701);
    let host = numbers(rows * width, 99);
    let x = device.from_slice(&host)?.reshape((rows, width))?;
    expect("the sums of rows", &x.sum(1)?, host.chunks(width).map(|row| row.iter().sum::<f32>()))?;

    let peak = |column: usize| {
        let better = |best: usize, row: usize| {
            if host[row * width + column] > host[best * width + column] { row } else { best }
        };
        (0..rows).fold(0, better) as i64
    };
    expect("the argmax of columns", &x.argmax(0)?, (0..width).map(peak))
}

pub(super) fn short(device: Device) -> Outcome {
    let host = numbers(3 * 1201, 9);
    let x = device.from_slice(&host)?.reshape((-1, 3))?;
    expect("products of three", &x.prod(1)?, host.chunks(3).map(|row| row[0] * row[1] * row[2]))
}

pub(super) fn of_pairs(device: Device) -> Outcome {
    let (count, width) = (37, 19);
    let host = numbers(count * width, 9);
    let x = device.from_slice(&host)?.reshape((count, width))?;
    let distances = f::abs(&f::subtract(x.expand_dims(1)?, &x)?)?.sum(2)?;
    let between = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f32>();
    let want = host.chunks(width).flat_map(|a| host.chunks(width).map(move |b| between(a, b)));
    expect("the distances between rows", &distances, want)
}

pub(super) fn within_rows(device: Device) -> Outcome {
    let width = 1001;
    let host = numbers(5 * width, 99);
    let x = device.from_slice(&host)?.reshape((-1, width as isize))?;
    let want = host.chunks(width).flat_map(|row| {
        let total: f32 = row.iter().sum();
        row.iter().map(move |x| x - total)
    });
    let centred = f::subtract(&x, x.sum(Axes::keep(1))?)?;
    expect("rows less their sums", &centred, want)
}

pub(super) fn running(device: Device) -> Outcome {
    let (rows, width) = (301, 101);
    let host = numbers(rows * width, 99);
    let x = device.from_slice(&host)?;
    let totals = |step: usize| {
        let mut totals = host.clone();
        (step..totals.len()).for_each(|i| totals[i] += totals[i - step]);
        totals
    };
    expect("a running sum", &x.cumulative_sum(0)?, totals(1))?;
    let of_columns = x.reshape((rows, width))?.cumulative_sum(0)?;
    expect("the running sums of columns", &of_columns, totals(width))
}

pub(super) fn scattered(device: Device) -> Outcome {
    let (host, bins) = (numbers(3001, 9), 41);
    let places = Vec::from_iter((0..host.len() as i64).map(|i| i / 3 * 7 % bins as i64));
    let weights = device.from_slice(&host)?;
    let totals = tally(device.from_slice(&places)?, Some(&weights), bins, DType::F32)?;
    let mut want = vec![0.0; bins];
    places.iter().zip(&host).for_each(|(&place, weight)| want[place as usize] += weight);
    expect("the sums in bins", &totals, want)
}

pub(super) fn of_segments(device: Device) -> Outcome {
    let (host, bounds) = (numbers(4001, 9), [0, 0, 3, 40, 3700, 3700, 3705, 4001]);
    let rows = Vec::from_iter((0..host.len()).map(|k| (k * 7 % 11) as i32));
    let (values, rows_there) = (&device.from_slice(&host)?, device.from_slice(&rows)?);
    let pointers = &device.from_slice(&bounds.map(|bound| bound as i32))?;
    for width in [1, 9] {
        let table = device.from_slice(&host[..11 * width])?.reshape((11, width))?;
        let factors = Some((&rows_there, &table));
        let sums = SegmentSums { pointers, values, factors, keeps_zeros_signed: false };
        let want = (0..(bounds.len() - 1) * width).map(|i| {
            let term = |k: usize| host[k] * host[rows[k] as usize * width + i % width];
            (bounds[i / width]..bounds[i / width + 1]).map(term).sum::<f32>()
        });
        expect("a sparse product", &sums.of(DType::F32)?, want)?;
    }
    Ok(())
}
