//! The test of the template that runs many small steps in one launch.

use super::answers::{Outcome, expect, numbers};
use crate::device::Device;
use crate::ops::elementwise::functions as f;

/// Each step reads what other threads wrote in the one before. There are two kinds of step, and
/// few enough that the least room for arguments holds them all, so that one kernel is compiled.
pub(super) fn dependent(device: Device) -> Outcome {
    let (rows, width) = (4, 701);
    let mut host = numbers(rows * width, 2);
    let x = device.from_slice(&host)?;
    let row = |number: usize| x.narrowed(0, number * width, width);
    for number in 1..rows {
        row(number).overwrite(f::subtract(row(number), row(number - 1).flip(0)?)?.into())?;
        let (before, this) = host[(number - 1) * width..].split_at_mut(width);
        this.iter_mut().zip(before.iter().rev()).for_each(|(this, before)| *this -= before);
        if number < rows - 1 {
            // The total replaces one of its own terms.
            let dot = f::multiply(row(number), row(0))?.sum(..)?;
            row(number).narrowed(0, number, 1).overwrite(dot.into())?;
            host[number * width + number] =
                (0..width).map(|k| host[number * width + k] * host[k]).sum();
        }
    }
    expect("rows that each depend on the last", &x, host)
}
