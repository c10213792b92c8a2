//! The tests of the templates that select and sort.

use super::answers::{Outcome, expect, numbers};
use crate::device::Device;
use crate::dtype::DType;
use crate::ops::elementwise::functions as f;
use crate::s;

pub(super) fn masked(device: Device) -> Outcome {
    let host = numbers(9001, 99);
    let x = device.from_slice(&host)?;
    let chosen = x.index(s![f::greater(&x, 0)?])?;
    expect("a[a > 0]", &chosen, host.iter().copied().filter(|&x| x > 0.0))
}

/// The positions of a line's elements in stable order, from the least if `sign` is 1.
fn order(line: &[f32], sign: f32) -> Vec<i64> {
    let mut positions = Vec::from_iter(0..line.len() as i64);
    positions.sort_by_key(|&i| (sign * line[i as usize]) as i32);
    positions
}

fn argsort(device: Device, lines: usize, length: usize) -> Outcome {
    let host = numbers(lines * length, 999);
    let x = device.from_slice(&host)?.reshape((lines, length))?;
    expect("an argsort", &x.argsort(1)?, host.chunks(length).flat_map(|line| order(line, 1.0)))
}

pub(super) fn short_sorts(device: Device) -> Outcome {
    let six = device.from_slice(&[3f32, -1.0, 2.0, 9.0, -7.0, 2.0])?;
    expect("a sort", &six.sort(0)?, [-7f32, -1.0, 2.0, 2.0, 3.0, 9.0])?;
    argsort(device, 7, 301)
}

pub(super) fn long_sort(device: Device) -> Outcome {
    argsort(device, 1, 20_001)
}

pub(super) fn medians(device: Device) -> Outcome {
    for length in [5001, 40_001] {
        let host = numbers(length, 999);
        let middle = host[order(&host, 1.0)[length / 2] as usize];
        expect("a median", &device.from_slice(&host)?.median(0)?, [middle])?;
    }
    Ok(())
}

fn top_k(device: Device, lines: usize, length: usize, k: usize) -> Outcome {
    let host = numbers(lines * length, 999);
    let x = device.from_slice(&host)?.reshape((lines, length))?;
    let want = host.chunks(length).flat_map(|line| order(line, -1.0).into_iter().take(k));
    expect("the greatest elements' positions", &x.top_k_indices(k as isize, 1, DType::I64)?, want)
}

pub(super) fn short_top_k(device: Device) -> Outcome {
    top_k(device, 131, 21, 3)
}

pub(super) fn top_k_of_lines(device: Device) -> Outcome {
    top_k(device, 3, 1801, 3)
}

pub(super) fn long_top_k(device: Device) -> Outcome {
    top_k(device, 1, 40_001, 2100)
}
