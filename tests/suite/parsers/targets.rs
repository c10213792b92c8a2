//! Each function hands any bytes to one parser, and asserts what must hold whatever they are.
//!
//! `fuzz/` runs these too, so they use nothing else of the suite.

use std::collections::BTreeSet;
use std::fs;

use gpuarray::DType::{Bool, ComplexF32, ComplexF64, F16, F32, F64, I32, I64, U8, U64};
use gpuarray::kernel::{
    Accumulator, Arguments, Code, Elementwise, KernelArgument, Parameter, Reduction,
};
use gpuarray::random::Generator;
use gpuarray::{Array, DType, Device, ErrorKind, Result};
use tempfile::NamedTempFile;

/// Says whether the parser accepted the bytes.
pub type Target = fn(&[u8]) -> bool;

pub const ALL: [(&str, Target); 7] = [
    ("npy", npy),
    ("npz", npz),
    ("safetensors", safetensors),
    ("kernel", kernel),
    ("reduction", reduction),
    ("einsum", einsum),
    ("name", name),
];

/// Deflate can make no more than this of one byte.
const GREATEST_INFLATION: usize = 1032;

fn cpu() -> Device {
    gpuarray::device("cpu").unwrap()
}

/// The value, if there is one. An error must be of one of `kinds`.
#[track_caller]
fn accepted<T>(result: Result<T>, kinds: &[ErrorKind]) -> Option<T> {
    result.inspect_err(|error| assert!(kinds.contains(&error.kind()), "{error:?}")).ok()
}

fn bytes_of(array: &Array) -> usize {
    array.size() * array.dtype().itemsize()
}

fn load<T>(bytes: &[u8], load: impl FnOnce(&NamedTempFile) -> Result<T>) -> Option<T> {
    use ErrorKind::{DType, Format, OutOfMemory, Shape};
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    accepted(load(&file), &[Format, DType, Shape, OutOfMemory])
}

fn npy(bytes: &[u8]) -> bool {
    let array = load(bytes, |file| cpu().load_npy(file));
    array.inspect(|array| assert!(bytes_of(array) < bytes.len())).is_some()
}

fn npz(bytes: &[u8]) -> bool {
    let Some(members) = load(bytes, |file| cpu().load_npz(file)) else { return false };
    let total: usize = members.iter().map(|(_, array)| bytes_of(array)).sum();
    assert!(total < GREATEST_INFLATION * bytes.len());
    true
}

fn safetensors(bytes: &[u8]) -> bool {
    let Some(members) = load(bytes, |file| cpu().load_safetensors(file)) else { return false };
    assert!(members.values().map(bytes_of).sum::<usize>() < bytes.len());
    true
}

const INPUTS: [(&str, DType); 6] =
    [("x", F32), ("j", I32), ("u", U8), ("c", ComplexF64), ("h", F16), ("p", Bool)];

fn inputs() -> impl Iterator<Item = Parameter> {
    let arrays = INPUTS.into_iter().map(|(name, dtype)| Parameter::input(name, dtype));
    let arrays = arrays.chain([Parameter::generator("rng")]);
    arrays.chain([Parameter::scalar_or("n", I32, 3), Parameter::scalar_or("s", F64, 0.5)])
}

fn arguments(rng: &mut Generator) -> Arguments<'_> {
    let cpu = rng.device();
    let values = cpu.from_slice(&[0, 1, -2, 5, 3, -1]).unwrap().reshape((2, 3)).unwrap();
    INPUTS
        .iter()
        .map(|&(_, dtype)| KernelArgument::from(values.astype(dtype)))
        .chain([rng.into()])
        .collect()
}

/// Computes what a kernel gave, unless it refused the arguments.
#[track_caller]
fn check_results(results: Result<Vec<Array>>, shape: &[usize]) {
    use ErrorKind::{Axis, Index, Shape, Value};
    for result in accepted(results, &[Axis, Index, Shape, Value]).into_iter().flatten() {
        assert_eq!(result.shape(), shape);
        assert_eq!(result.astype(Bool).to_vec::<bool>().unwrap().len(), result.size());
    }
}

/// A loop may lawfully take millions of rounds, if the text can make a large number.
fn may_take_long(text: &str) -> bool {
    let has_long_number = text.as_bytes().windows(3).any(|w| w.iter().all(u8::is_ascii_digit));
    text.contains("for") && (has_long_number || text.contains("<<") || text.contains("0x"))
}

/// What stands before an `@` is the preamble.
fn kernel(bytes: &[u8]) -> bool {
    let whole = String::from_utf8_lossy(bytes);
    let (preamble, text) = whole.split_once('@').unwrap_or(("", &whole));
    let outputs = [("y", F32), ("k", I64), ("w", U64), ("z", ComplexF32), ("g", F16)];
    let outputs = outputs.map(|(name, dtype)| Parameter::output(name, dtype));
    let code = if text.starts_with(' ') { Code::convert_f16(text) } else { Code::from(text) };
    let kernel =
        Elementwise::new(outputs.into_iter().chain(inputs()), code.with_preamble(preamble));
    let Some(kernel) = accepted(kernel, &[ErrorKind::Compile]) else { return false };
    if !may_take_long(&whole) {
        check_results(kernel.apply(arguments(&mut Generator::new(cpu(), 1))), &[2, 3]);
    }
    true
}

/// Each line is an accumulator: its name, dtype, map, combine and neutral, with `@` between them.
fn reduction(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let accumulator = |line: &str| {
        let [name, dtype, map, combine, neutral] = line.split('@').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Accumulator::new(name, dtype.parse().ok()?, map, combine, neutral))
    };
    let reduction = Reduction::new(inputs(), text.lines().filter_map(accumulator));
    let kinds = [ErrorKind::Compile, ErrorKind::Value];
    let Some(reduction) = accepted(reduction, &kinds) else { return false };
    if !may_take_long(&text) {
        let mut rng = Generator::new(cpu(), 1);
        check_results(reduction.reduce(arguments(&mut rng), 1), &[2]);
        check_results(reduction.scan(arguments(&mut rng), 0), &[2, 3]);
    }
    true
}

/// The operands are ones, of shapes that fit the letters, so the result's sum is known.
fn einsum(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let extent = |label: u8| if label == b'z' { 0 } else { usize::from(label % 3 + 1) };
    let terms = text.split("->").next().unwrap().replace("...", ".");
    let labels = |term: &str| -> Vec<u8> { term.bytes().filter(|&b| b != b' ').take(6).collect() };
    let terms: Vec<_> = terms.split(',').take(8).map(labels).collect();
    let distinct: BTreeSet<u8> = terms.iter().flatten().copied().collect();
    if distinct.len() > 9 {
        return false;
    }
    let ones = |term: &Vec<u8>| {
        cpu().ones(term.iter().copied().map(extent).collect::<Vec<_>>(), I32).unwrap()
    };
    let operands: Vec<_> = terms.iter().map(ones).collect();
    let kinds = [ErrorKind::Value, ErrorKind::Shape];
    let reversed: Vec<_> = operands.iter().rev().collect();
    accepted(gpuarray::einsum(&text, &reversed), &kinds);
    let Some(result) = accepted(gpuarray::einsum(&text, &operands), &kinds) else { return false };
    let total = result.to_vec::<i32>().unwrap().into_iter().sum::<i32>() as usize;
    // `take` may have cut a term short, which then fits only if `...` stands for no axis.
    assert!(
        total == distinct.into_iter().map(extent).product::<usize>()
            || terms.iter().any(|t| t.len() == 6)
    );
    true
}

/// As the name of a device, of a dtype and of a kernel's parameter.
fn name(bytes: &[u8]) -> bool {
    let name = String::from_utf8_lossy(bytes);
    if let Some(device) = accepted(gpuarray::device(&name), &[ErrorKind::Device]) {
        assert!(device.info().id.starts_with(&*name));
    }
    if let Some(dtype) = accepted(name.parse::<DType>(), &[ErrorKind::DType]) {
        assert_eq!(dtype.name(), name);
    }
    let kernel = Elementwise::new([Parameter::in_out(&*name, I32)], &format!("{name} += 2"));
    let Some(kernel) = accepted(kernel, &[ErrorKind::Value]) else { return false };
    let results = kernel.apply(&cpu().from_slice(&[5]).unwrap()).unwrap();
    assert_eq!(results[0].item::<i32>().unwrap(), 7);
    true
}
