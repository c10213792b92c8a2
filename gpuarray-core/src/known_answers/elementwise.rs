//! The tests of the elementwise templates.

use half::f16;

use super::answers::{Outcome, expect, numbers};
use crate::device::Device;
use crate::dtype::DType;
use crate::expr::{Instr, Program};
use crate::kernels::Key;
use crate::ops::elementwise::composite::select;
use crate::ops::elementwise::functions as f;
use crate::user::{Parameter, RawElementwise};

pub(super) fn plain(device: Device) -> Outcome {
    let host = numbers(5001, 99);
    let x = device.from_slice(&host)?;
    let y = select(&f::greater(&x, 0)?, f::multiply(&x, 3)?, f::subtract(1, &x)?)?;
    expect("a choice", &y, host.iter().map(|&x| if x > 0.0 { x * 3.0 } else { 1.0 - x }))
}

/// Whether the kernel casts a value that it has rounded, which a compiler may take for a no-op.
pub(super) fn rounds_and_widens(key: &Key) -> bool {
    let casts_back = |program: &Program| {
        program.nodes.iter().any(|node| match node.instr {
            Instr::Cast(rounded) => match program.nodes[rounded.index()].instr {
                Instr::Cast(first) => program.dtype(first) == node.dtype,
                _ => false,
            },
            _ => false,
        })
    };
    key.programs().any(casts_back)
}

pub(super) fn conversions(device: Device) -> Outcome {
    let host = Vec::from_iter((0..3001).map(|i| f16::from_f32(i as f32)));
    let h = device.from_slice(&host)?;
    let gaps = f::subtract(f::add(&h, 1)?, &h)?;
    expect("(h + 1) - h in f16", &gaps, host.iter().map(|&h| (h + f16::ONE) - h))?;

    let host = Vec::from_iter((1 << 24) - 5..(1 << 24) + 5);
    let rounded = device.from_slice::<i32>(&host)?.cast(DType::F32)?.cast(DType::I32)?;
    expect("i32 cast to f32 and back", &rounded, host.iter().map(|&i| i as f32 as i32))
}

pub(super) fn stencil(device: Device) -> Outcome {
    let (rows, width) = (131, 131);
    let host = numbers(rows * width, 99);
    let x = device.from_slice(&host)?.reshape((rows, width))?;
    let corner = |top, left| x.narrowed(0, top, rows - 2).narrowed(1, left, width - 1);
    let places = (0..rows - 2).flat_map(|row| (0..width - 1).map(move |k| row * width + k));
    let want = places.map(|i| host[i + 2 * width + 1] - host[i]);
    expect("a difference of shifted views", &f::subtract(corner(2, 1), corner(0, 0))?, want)
}

pub(super) fn stencil_of_bytes(device: Device) -> Outcome {
    let (rows, width) = (65, 263);
    let host = Vec::from_iter(numbers(rows * width, 50).into_iter().map(|x| x as i8));
    let x = device.from_slice(&host)?.reshape((rows, width))?;
    let from = |left| x.narrowed(1, left, width - 3);
    let places = (0..rows).flat_map(|row| (0..width - 3).map(move |k| row * width + k));
    let want = places.map(|i| host[i + 3] - host[i]);
    expect("a difference of shifted bytes", &f::subtract(from(3), from(0))?, want)
}

pub(super) fn transposed(device: Device) -> Outcome {
    let side = 129;
    let host = numbers(side * side, 99);
    let x = device.from_slice(&host)?.reshape((side, side))?;
    let want = (0..side * side).map(|i| host[i] - host[i % side * side + i / side]);
    expect("a - a.T", &f::subtract(&x, x.transpose())?, want)
}

pub(super) fn raw(device: Device) -> Outcome {
    let host = numbers(301, 99);
    let (x, y) = (device.from_slice(&host)?, device.empty(host.len(), DType::F32)?);
    let parameters = [Parameter::output("y", DType::F32), Parameter::input("x", DType::F32)];
    let kernel = RawElementwise::new(parameters, "", "y = 2 * x + 1")?;
    // SAFETY: the C touches only its own two elements.
    #[allow(unsafe_code)]
    unsafe { kernel.call((&y, &x)) }?;
    expect("2 * x + 1", &y, host.iter().map(|x| 2.0 * x + 1.0))
}
