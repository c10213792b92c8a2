//! Joining, splitting, repeating, shifting, padding and triangles: values against
//! `tests/fixtures/structure.py`, then what fuses, what compiles and what is refused.

use gpuarray::{
    Array, Axes, DType, Device, IndexMode, Integers, MeshIndexing, PadMode, Result, block, concat,
    dstack, hstack, meshgrid, s, stack, vstack,
};
use serde_json::Value;

use crate::fixture::{self, dtype, list, text};
use crate::nvrtc;
use crate::outcome::{
    Mismatches, Verdict, axes, compare, integer, integers, refusals, same, sample, upload,
};
use crate::support::{self, assert_identical, is_simulator, is_slow_to_compile, pattern};

fn operand(device: Device, recipe: &Value) -> Result<Array> {
    let base = upload(device, &recipe["base"]);
    match text(&recipe["view"]) {
        "plain" => Ok(base),
        "deferred" => Ok(base.copy()),
        "transposed" => Ok(base.transpose()),
        "flipped" => base.flip(..),
        "stepped" => base.index(s![..., 1..;2]),
        "broadcast" => base.broadcast_to(integers(&recipe["shape"])),
        other => panic!("unknown view {other}"),
    }
}

fn call(device: Device, op: &str, arrays: &[Array], arguments: &Value) -> Result<Vec<Array>> {
    let (a, number) = (|| &arrays[0], |i: usize| integer(&arguments[i]));
    let count = |i| number(i) as usize;
    let axis = |i: usize| if arguments[i].is_null() { Axes::from(..) } else { number(i).into() };
    let several = || -> Integers {
        if arguments[0].is_array() { integers(&arguments[0]).into() } else { number(0).into() }
    };
    let pad = |mode| {
        let pair = |pair: &Value| (integer(&pair[0]) as usize, integer(&pair[1]) as usize);
        a().pad(&list(&arguments[0]).iter().map(pair).collect::<Vec<_>>(), mode)
    };
    let one = match op {
        "split" => return a().split(several(), number(1)),
        "array_split" => return a().array_split(several(), number(1)),
        "hsplit" => return a().hsplit(several()),
        "vsplit" => return a().vsplit(several()),
        "dsplit" => return a().dsplit(several()),
        "unstack" => return a().unstack(number(0)),
        "meshgrid_xy" => return meshgrid(arrays, MeshIndexing::Xy),
        "meshgrid_ij" => return meshgrid(arrays, MeshIndexing::Ij),
        "concat" => concat(arrays, axis(0)),
        "stack" => stack(arrays, number(0)),
        "hstack" => hstack(arrays),
        "vstack" => vstack(arrays),
        "dstack" => dstack(arrays),
        "tile" => a().tile(several()),
        "repeat" => a().repeat(number(0), axis(1)),
        "repeat_each" => a().repeat(&arrays[1], axis(1)),
        "roll" => a().roll(several(), axes(&arguments[1])),
        "pad_constant" => pad(PadMode::Constant(1.into())),
        "pad_edge" => pad(PadMode::Edge),
        "pad_wrap" => pad(PadMode::Wrap),
        "pad_reflect" => pad(PadMode::Reflect),
        "pad_symmetric" => pad(PadMode::Symmetric),
        "diff" => a().diff(count(0), number(1)),
        "eye" => device.eye(count(0), count(1), number(2), dtype(&arguments[3])),
        "tri" => device.tri(count(0), count(1), number(2), dtype(&arguments[3])),
        "diag" => a().diag(number(0)),
        "trace" => a().trace(number(0), number(1), number(2)),
        "triu" => a().triu(number(0)),
        "tril" => a().tril(number(0)),
        other => panic!("unknown operation {other}"),
    };
    Ok(vec![one?])
}

fn check(device: Device, case: &Value) -> Verdict {
    let (op, want) = (text(&case["op"]), &case["want"]);
    let arrays = list(&case["operands"]).iter().map(|recipe| operand(device, recipe).unwrap());
    let arrays: Vec<_> = arrays.collect();
    let got = match call(device, op, &arrays, &case["arguments"]) {
        Ok(got) if want["error"].is_null() => got,
        got => return compare(got.map(|mut got| got.remove(0)), want),
    };
    let wanted = list(&want["arrays"]);
    same("arrays", got.len(), wanted.len())?;
    got.into_iter().zip(wanted).try_for_each(|(got, want)| compare(Ok(got), want))?;
    if matches!(op, "triu" | "tril") && arrays[0].ndim() > 1 && arrays[0].flags().is_writable() {
        let clear = if op == "triu" { Array::triu_in_place } else { Array::tril_in_place };
        let target = operand(device, &case["operands"][0]).unwrap();
        compare(clear(&target, integer(&case["arguments"][0])).map(|()| target), &wanted[0])?;
    }
    Ok(())
}

#[test]
fn calls_match_numpy() {
    let (fixture, mut mismatches) = (fixture::load("structure"), Mismatches::default());
    for device in support::devices() {
        let most = if is_simulator(&device) { 200 } else { 70 };
        for case in sample(device, list(&fixture["cases"]), most) {
            let what = format_args!("{device} {} {}", case["op"], case["arguments"]);
            mismatches.check(format_args!("{what} {}", case["operands"]), || check(device, case));
        }
    }
    mismatches.assert_none();
}

/// A coordinate program on a matrix, with a number that stands for its shift, `k` or width.
type Program = (&'static str, fn(&Array, usize) -> Result<Array>);

const PROGRAMS: &[Program] = &[
    ("triu", |a, n| a.triu(n as isize - 2)),
    ("roll", |a, n| a.roll([n, 2 * n], [0, 1])),
    ("concat", |a, n| concat(&[a, &a.index(s![.., n..])?, &a.flip(0)?], 1)),
    ("reflect", |a, n| a.pad(&[(n, 40 * n)], PadMode::Reflect)),
    ("transposed tril", |a, n| a.transpose().tril(n as isize)),
    ("flat roll", |a, n| a.roll(n, ..)),
    ("stack", |a, _| stack(&[a, &a.flip(1)?], -1)),
    ("constant", |a, n| a.pad(&[(n, 1)], PadMode::Constant(n.into()))),
    ("wrap", |a, n| a.pad(&[(n, n)], PadMode::Wrap)),
    ("edge", |a, n| a.pad(&[(1, n)], PadMode::Edge)),
    ("tile", |a, n| a.tile([2, n])),
    ("repeat", |a, n| a.repeat(n, 1)),
    ("diff", |a, _| a.diff(3, 0)),
    ("diag", |a, n| a.index(s![0])?.diag(n as isize)),
    ("eye", |a, n| a.device().eye(a.shape()[0], a.shape()[1], n as isize, a.dtype())),
    ("meshgrid", |a, _| Ok(meshgrid(&a.unstack(0)?[..2], MeshIndexing::Xy)?.remove(1))),
];

fn programs(device: &Device) -> &'static [Program] {
    if is_slow_to_compile(device) { &PROGRAMS[..3] } else { PROGRAMS }
}

#[test]
fn coordinate_programs_fuse_and_new_numbers_compile_nothing() -> Result<()> {
    for device in support::devices() {
        for (name, program) in programs(&device) {
            let run = |shape: [usize; 2], n| {
                let (a, before) = (pattern(device, &shape, DType::F32, 1), device.stats());
                (program(&a, n)? * 2 + 1).eval()?;
                assert_eq!(device.stats().launches() - before.launches(), 1, "{name} on {device}");
                Result::<_>::Ok(device.stats().compiles() - before.compiles())
            };
            run([13, 17], 2)?;
            assert_eq!(run([14, 19], 3)?, 0, "{name} on {device}");
        }
    }
    Ok(())
}

#[test]
fn whole_tiles_and_packs_agree_with_the_cpu() -> Result<()> {
    let cpu = support::cpu();
    for device in support::compiling_devices() {
        let shape = if is_simulator(&device) { [41, 56] } else { [301, 456] };
        let dtypes = [DType::F32, DType::U8, DType::ComplexF32, DType::F16];
        for ((name, program), &dtype) in programs(&device).iter().zip(dtypes.iter().cycle()) {
            let [got, want] = [device, cpu].map(|on| program(&pattern(on, &shape, dtype, 1), 3));
            assert_identical(&got?, &want?, name);
        }
    }
    Ok(())
}

#[test]
fn coordinate_programs_compile_for_cuda() {
    nvrtc::compiles(5, |device| {
        let a = device.empty((300, 400), DType::F32)?;
        PROGRAMS[..4].iter().try_for_each(|(_, program)| program(&a, 2)?.eval())?;
        a.triu_in_place(0)?;
        a.eval()
    });
}

#[test]
fn coordinates_are_exact_on_both_sides_of_32_bits() -> Result<()> {
    for device in support::devices().into_iter().filter(|d| !is_slow_to_compile(d)) {
        // An empty result has the coordinates of a long axis, and computes none of them.
        let long = device.zeros((0, 1u64 << 33), DType::U8)?;
        assert_eq!(long.roll(1u64 << 32, 1)?.tile(2)?.shape(), [0, 1 << 34]);
        assert_eq!(long.triu(1 << 32)?.to_vec::<u8>()?, [0; 0]);
        if !device.info().is_gpu {
            continue;
        }
        // Nothing of this size is stored, but only a GPU counts so far in good time.
        let seven = device.from_slice(&[0u8, 0, 0, 1, 0, 0, 2])?;
        for count in [i32::MAX as usize / 21, i32::MAX as usize / 21 + 1, 1 << 30] {
            for repeated in [seven.tile(count)?, seven.repeat(count, 0)?] {
                assert_eq!(repeated.sum(..)?.item::<u64>()?, 3 * count as u64, "{device}");
            }
        }
    }
    Ok(())
}

#[test]
fn deferred_inputs_are_computed_in_their_place() -> Result<()> {
    let cpu = support::cpu();
    let a = pattern(cpu, &[20, 30], DType::F32, 1);
    let launches = |work: &dyn Fn() -> Result<Array>| {
        let before = cpu.stats().launches();
        work().unwrap().eval().unwrap();
        cpu.stats().launches() - before
    };
    assert_eq!(launches(&|| (&a * 2).triu(1)?.sum(..)), 1);
    assert_eq!(launches(&|| concat(&[&a * 2, &a + 1], 0)), 1);
    assert_eq!(launches(&|| concat(&[&a, &a.zeros_like()?, &a, &a], 0)?.sum(..)), 1);
    assert_eq!(launches(&|| concat(&[&a; 40], 0)), 1);
    let cleared = || {
        let b = &a + 1;
        b.tril_in_place(0).map(|()| b)
    };
    assert_eq!(launches(&cleared), 1);
    Ok(())
}

#[test]
fn parts_are_views_and_other_results_are_copies() -> Result<()> {
    for device in support::devices().into_iter().filter(|d| !is_slow_to_compile(d)) {
        let a = device.from_slice(&[1, 2, 3, 4, 5, 6, 7, 8])?.reshape((2, 4))?;
        let (rolled, joined, tiled) = (a.roll(1, 1)?, vstack(&[&a])?, a.tile(1)?);
        a.hsplit(2)?[1].triu_in_place(1)?;
        a.unstack(1)?[0].at(s![1]).set(-5)?;
        assert_eq!(a.to_vec::<i32>()?, [1, 2, 0, 4, -5, 6, 0, 0], "{device}");
        assert_eq!(rolled.to_vec::<i32>()?, [4, 1, 2, 3, 8, 5, 6, 7], "{device}");
        for copy in [joined, tiled] {
            assert_eq!(copy.to_vec::<i32>()?, [1, 2, 3, 4, 5, 6, 7, 8], "{device}");
        }
        a.at(s![...]).set(a.roll(1, 0)?)?;
        a.at(s![0]).set(a.index(s![0])?.roll(-1, 0)?)?;
        assert_eq!(a.to_vec::<i32>()?, [6, 0, 0, -5, 1, 2, 0, 4], "{device}");
    }
    Ok(())
}

#[test]
fn extreme_shifts_and_diagonals_are_taken() -> Result<()> {
    let a = support::cpu().from_slice(&[1, 2, 3, 4, 5, 6])?.reshape((2, 3))?;
    assert_eq!(a.roll([isize::MAX; 2], 1)?.to_vec::<i32>()?, [2, 3, 1, 5, 6, 4]);
    assert_eq!(a.diff(usize::MAX, 1)?.shape(), [2, 0]);
    for (k, upper) in [(isize::MIN, 21), (isize::MAX, 0)] {
        let cleared = a.copy();
        cleared.eval()?;
        cleared.tril_in_place(k)?;
        assert_eq!(a.triu(k)?.sum(..)?.item::<i64>()?, upper);
        assert_eq!(cleared.sum(..)?.item::<i64>()?, 21 - upper);
    }
    Ok(())
}

#[test]
fn errors_name_the_operation_and_the_values() -> Result<()> {
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    let (a, pair) = (cpu.zeros((2, 5), DType::U8)?, cpu.zeros(2, DType::F32)?);
    let (point, elsewhere) = (cpu.zeros((), DType::U8)?, support::cpu().zeros((2, 5), DType::U8)?);
    let (none, vast): ([Array; 0], _) = ([], point.broadcast_to([1u64 << 62])?);
    refusals! { mismatches;
        concat(&none, 0) => Value ["concat", "at least one"];
        concat(&[&a, &a, &pair], 0) => Shape ["concat", "0 and 2", "(2, 5)", "(2,)"];
        concat(&[&a, &elsewhere], 0) => Device ["concat", "`to_device`"];
        concat(&[&a], [0, 1]) => Value ["concat", "(0, 1)"];
        concat(&[&point], 0) => Shape ["concat", "0-d", "`stack`"];
        hstack(&[&vast; 5]) => Shape ["hstack", "too large"];
        dstack(&none) => Value ["dstack", "at least one"];
        stack(&[&a, &pair], 0) => Shape ["stack", "(2, 5)", "(2,)"];
        a.split(2, 1) => Value ["split", "5", "2 equal", "`array_split`"];
        a.split(0, 1) => Value ["split", "not 0"];
        a.array_split(-1, 1) => Value ["array_split", "-1"];
        a.array_split(1, 2) => Axis ["array_split", "axis 2"];
        a.dsplit(1) => Shape ["dsplit", "(2, 5)", "3"];
        vast.unstack(0) => OutOfMemory ["unstack", "4611686018427387904"];
        a.tile([2, -1]) => Value ["tile", "(2, -1)"];
        a.tile(usize::MAX) => Shape ["tile", "too large"];
        a.tile([1; 65]) => Shape ["tile", "65 axes"];
        a.repeat(1.5, 0) => DType ["repeat", "1.5"];
        a.repeat(&pair, 0) => DType ["repeat", "float32"];
        a.repeat(&elsewhere, 0) => Device ["repeat", "`to_device`"];
        a.repeat(cpu.from_slice(&[4, -3]).unwrap(), 0) => Value ["repeat", "-3", "negative"];
        a.repeat(cpu.from_slice(&[1, 1]).unwrap(), 1) => Shape ["repeat", "(2,)", "axis 1", "(2, 5)"];
        a.repeat(cpu.from_slice(&[i64::MAX; 5]).unwrap(), 1) => Shape ["repeat", "too large"];
        a.repeat(cpu.from_slice(&[u64::MAX, 2]).unwrap(), 0) => Shape ["repeat", "too large"];
        a.roll([1, 2, 3], [0, 1]) => Shape ["roll", "(1, 2, 3)", "(0, 1)"];
        a.pad(&[(1, 1); 3], PadMode::Edge) => Shape ["pad", "(2, 5)"];
        a.pad(&[(1, 1)], PadMode::Constant(300.into())) => Overflow ["pad", "300", "uint8"];
        a.pad(&[(usize::MAX, 1)], PadMode::Wrap) => Shape ["pad", "too large"];
        a.index(s![..0]).unwrap().pad(&[(1, 1)], PadMode::Wrap) => Value ["pad", "axis 0", "(0, 5)"];
        a.pad(&[(1, 1)], PadMode::Maximum(Some(0))) => Value ["pad", "0 elements"];
        a.pad_sides(&[(1, 1)], &[(PadMode::Edge, PadMode::Wrap); 3]) => Shape ["pad", "3 pairs of modes"];
        block(&[[&a, &pair]]) => Shape ["block", "(2, 5)", "(1, 2)"];
        block(&[&none]) => Value ["block", "at least one"];
        a.choose(&none, IndexMode::Wrap) => Value ["choose", "at least one"];
        pair.choose(&[&pair], IndexMode::Wrap) => DType ["choose", "float32"];
        a.choose(&[&elsewhere], IndexMode::Wrap) => Device ["choose", "`to_device`"];
        (&a + 2).choose(&[&a, &a], IndexMode::Raise) => Value ["choose", "0 to 1"];
        a.insert(-6, 1, 1) => Index ["insert", "-6", "axis 1", "5"];
        a.insert(cpu.from_slice(&[0, 3]).unwrap(), 1, 0) => Index ["insert", "axis 0", "2"];
        a.insert(&pair, 1, 0) => DType ["insert", "float32"];
        a.insert(&a, 1, 0) => Shape ["insert", "(2, 5)"];
        a.insert(0, &elsewhere, 0) => Device ["insert", "`to_device`"];
        a.delete(5, 1) => Index ["delete", "5", "axis 1"];
        a.vander(2, true) => Shape ["vander", "(2, 5)"];
        pair.vander(usize::MAX, true) => Shape ["vander", "too large"];
        meshgrid(&[&a, &elsewhere], MeshIndexing::Ij) => Device ["meshgrid", "`to_device`"];
        meshgrid(&[&vast, &vast], MeshIndexing::Ij) => Shape ["meshgrid", "too large"];
        cpu.eye(usize::MAX, 2, 0, DType::F32) => Shape ["eye", "too large"];
        pair.diag(isize::MIN) => Shape ["diag", "too large"];
        pair.trace(0, 0, 1) => Shape ["trace", "(2,)"];
        point.triu(0) => Shape ["triu", "0-d"];
        pair.tril_in_place(0) => Shape ["tril_in_place", "(2,)"];
        pair.broadcast_to((2, 2)).unwrap().triu_in_place(0) => ReadOnly ["triu_in_place", "`copy`"];
    }
    mismatches.assert_none();
    Ok(())
}

#[test]
fn a_large_roll_on_the_cpu_moves_each_element_once() -> Result<()> {
    let device = support::cpu();
    for (rows, shifts) in [(255, [1, -1]), (256, [1, -1]), (256, [0, 700]), (256, [-256, 256])] {
        let a = device.arange(0, rows * 256, 1, DType::I32)?.reshape((rows, 256))?;
        a.eval()?;
        let before = device.stats().bytes_moved();
        let rolled = a.roll(shifts, [0, 1])?.to_vec::<i32>()?;
        assert!(device.stats().bytes_moved() - before <= 2 * 4 * a.size() as u64);
        let source =
            |i: i32| (i / 256 - shifts[0]).rem_euclid(rows) * 256 + (i - shifts[1]).rem_euclid(256);
        assert_eq!(rolled, (0..rows * 256).map(source).collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn each_side_is_padded_in_its_own_mode() -> Result<()> {
    use PadMode::*;
    for device in support::devices().into_iter().filter(|d| !is_slow_to_compile(d)) {
        let a = device.from_slice(&[1, 2, 8])?;
        for (modes, want) in [
            ((OddReflect, OddSymmetric), [-12, -6, 0, 1, 2, 8, 8, 14]),
            ((LinearRamp((-3).into()), Wrap), [-3, -2, -1, 1, 2, 8, 1, 2]),
            ((Mean(None), Median(Some(2))), [4, 4, 4, 1, 2, 8, 5, 5]),
            ((Maximum(Some(2)), Minimum(Some(9))), [2, 2, 2, 1, 2, 8, 1, 1]),
            ((Reflect, Constant(7.into())), [2, 8, 2, 1, 2, 8, 7, 7]),
            ((Constant(0.into()), Constant(7.into())), [0, 0, 0, 1, 2, 8, 7, 7]),
        ] {
            assert_eq!(
                a.pad_sides(&[(3, 2)], &[modes])?.to_vec::<i32>()?,
                want,
                "{device} {modes:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn choices_fuse_and_blocks_join() -> Result<()> {
    for device in support::devices() {
        let a = device.from_slice(&[0, 1, 2, 3])?.reshape((2, 2))?;
        let choices = [&a * 10, a.index(s![0])?, -&a];
        let total = a.choose(&choices, IndexMode::Wrap)?.sum(..)?;
        assert_eq!(support::launches(device, || total.eval()), 1, "{device}");
        assert_eq!(total.item::<i64>()?, 29, "{device}");
        let matrix = block(&[vec![&a, &a.transpose()], vec![&a.reshape(4)?]])?;
        assert_eq!(matrix.to_vec::<i32>()?, [0, 1, 0, 2, 2, 3, 1, 3, 0, 1, 2, 3], "{device}");
    }
    Ok(())
}

#[test]
fn deleting_undoes_inserting() -> Result<()> {
    for device in support::devices().into_iter().filter(|d| !is_slow_to_compile(d)) {
        let a = device.from_slice(&[1, 2, 3, 4, 5, 6])?.reshape((2, 3))?;
        let (at, new) = (device.from_slice(&[3, -2, 1])?, device.from_slice(&[7, 8, 9])?);
        let wider = a.insert(at, new, 1)?;
        assert_eq!(wider.to_vec::<i32>()?, [1, 8, 9, 2, 3, 7, 4, 8, 9, 5, 6, 7], "{device}");
        assert_identical(&wider.delete([1, 2, -1], 1)?, &a, "several");
        assert_identical(&a.insert(-1, 0, 0)?.delete(1, 0)?, &a, "one");
    }
    Ok(())
}
