//! The tests of the templates for matrix products, correlations and Fourier transforms.

use std::f64::consts::TAU;

use num_complex::Complex;

use super::answers::{Outcome, expect, expect_where, numbers};
use crate::device::Device;
use crate::dtype::DType;
use crate::ops::calculus::sliding::Sliding;
use crate::ops::fft::fft;
use crate::ops::manipulation::PadMode;
use crate::task::Omitted;

fn product(device: Device, batch: usize, [rows, depth, columns]: [usize; 3]) -> Outcome {
    let host = numbers(batch * depth * (rows + columns), 9);
    let (left, right) = host.split_at(batch * rows * depth);
    let a = device.from_slice(left)?.reshape((batch, rows, depth))?;
    let b = device.from_slice(right)?.reshape((batch, depth, columns))?;
    let element = |i: usize| {
        let (row, matrix) = (i / columns, i / (rows * columns));
        let term = |k| left[row * depth + k] * right[(matrix * depth + k) * columns + i % columns];
        (0..depth).map(term).sum::<f32>()
    };
    expect("a matrix product", &a.matmul(&b)?, (0..batch * rows * columns).map(element))
}

pub(super) fn small(device: Device) -> Outcome {
    product(device, 101, [3, 3, 3])
}

pub(super) fn tiled(device: Device) -> Outcome {
    product(device, 1, [67, 37, 71])
}

pub(super) fn sliding(device: Device) -> Outcome {
    let shape @ [rows, columns] = [67, 35];
    let host = numbers(rows * columns, 9);
    let image = device.from_slice(&host)?.reshape(shape)?;
    // A thread's run follows the longer side of the window.
    for window @ [height, width] in [[5, 2], [2, 5]] {
        let sliding = Sliding {
            weights: &device.from_slice(&host[..height * width])?.reshape(window)?,
            before: &[1, 1],
            shape: &shape,
            beyond: PadMode::Wrap,
            omitted: Omitted::Nothing,
            dtype: DType::F32,
        };
        let sum = |i: usize| {
            let row = |tap: usize| (i / columns + tap / width + rows - 1) % rows;
            let column = |tap: usize| (i % columns + tap % width + columns - 1) % columns;
            (0..height * width)
                .map(|tap| host[tap] * host[row(tap) * columns + column(tap)])
                .sum::<f32>()
        };
        let sums = sliding.over(&image)?.expect("the template takes it");
        expect("a filtered image", &sums, (0..rows * columns).map(sum))?;
    }
    Ok(())
}

pub(super) fn fourier(device: Device) -> Outcome {
    // The second length has a radix of each odd kind, and leaves threads with no butterfly.
    for length in [256, 315] {
        let line =
            Vec::from_iter(numbers(2 * length, 9).chunks(2).map(|z| Complex::new(z[0], z[1])));
        let root = |k: usize| Complex::cis(-TAU * k as f64 / length as f64);
        let roots =
            Vec::from_iter((0..length).map(root).map(|z| Complex::new(z.re as f32, z.im as f32)));
        let bin = |k| (0..length).map(|j| line[j] * roots[j * k % length]).sum::<Complex<f32>>();
        // The bins are about 140 in size, and a misplaced element changes most by over 1.
        let is_near = |got: &Complex<f32>, want: &Complex<f32>| (got - want).norm() < 0.05;
        expect_where(
            "a spectrum",
            &fft(&device.from_slice(&line)?, 0)?,
            (0..length).map(bin),
            is_near,
        )?;
    }
    Ok(())
}
