//! `Display` against what NumPy prints, which `fixtures/display.py` records.

use std::{fmt::Debug, str::FromStr};

use gpuarray::{Array, Complex, DType, Device, Element, bf16, f16, s};
use serde_json::Value;

use crate::support;

fn parse<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

fn parse_complex<F: FromStr<Err: Debug>>(text: &str) -> Complex<F> {
    let (re, im) = text.split_once(' ').unwrap();
    Complex::new(parse(re), parse(im))
}

fn filled<T: Element>(device: Device, case: &Value, element: fn(&str) -> T) -> Array {
    let shape: Vec<usize> = serde_json::from_value(case["shape"].clone()).unwrap();
    let texts = case["values"].as_array().unwrap().iter().cycle().take(shape.iter().product());
    let values: Vec<T> = texts.map(|text| element(text.as_str().unwrap())).collect();
    device.from_slice(&values).unwrap().reshape(&shape[..]).unwrap()
}

fn array_of(device: Device, case: &Value) -> Array {
    match parse(case["dtype"].as_str().unwrap()) {
        DType::Bool => filled::<bool>(device, case, parse),
        DType::I8 => filled::<i8>(device, case, parse),
        DType::U8 => filled::<u8>(device, case, parse),
        DType::I16 => filled::<i16>(device, case, parse),
        DType::U16 => filled::<u16>(device, case, parse),
        DType::I32 => filled::<i32>(device, case, parse),
        DType::U32 => filled::<u32>(device, case, parse),
        DType::I64 => filled::<i64>(device, case, parse),
        DType::U64 => filled::<u64>(device, case, parse),
        DType::F16 => filled::<f16>(device, case, parse),
        DType::F32 => filled::<f32>(device, case, parse),
        DType::F64 => filled::<f64>(device, case, parse),
        DType::ComplexF32 => filled(device, case, parse_complex::<f32>),
        DType::ComplexF64 => filled(device, case, parse_complex::<f64>),
        other => panic!("NumPy has no {other}"),
    }
}

#[test]
fn arrays_print_as_in_numpy() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../fixtures/display.json")).unwrap();
    assert!(!cases.is_empty());
    let cpu = support::cpu();
    for case in cases {
        let array = array_of(cpu, &case);
        let text = match case["precision"].as_u64() {
            Some(precision) => format!("{array:.*}", precision as usize),
            None => array.to_string(),
        };
        assert_eq!(text, case["text"].as_str().unwrap(), "{case}");
    }
}

#[test]
fn bfloat16_prints_its_shortest_digits() {
    let cpu = support::cpu();
    let text = |values: [f32; 3]| cpu.from_slice(&values.map(bf16::from_f32)).unwrap().to_string();
    assert_eq!(text([0.3, 1.0 / 3.0, 255.0]), "[  0.3     0.334 255.   ]");
    assert_eq!(text([1.0, 256.0, f32::NAN]), "[1.00e+00 2.56e+02      nan]");
}

#[test]
fn bfloat16_text_reads_back_as_the_same_number() {
    let cpu = support::cpu();
    for value in (0..bf16::INFINITY.to_bits()).step_by(16).map(bf16::from_bits) {
        let text = cpu.from_slice(&[value]).unwrap().reshape(()).unwrap().to_string();
        assert_eq!(parse::<bf16>(&text), value, "{text}");
    }
}

#[test]
fn precision_applies_to_a_0d_array() {
    let cpu = support::cpu();
    let text =
        |value: f64| format!("{:.3}", cpu.from_slice(&[value]).unwrap().reshape(()).unwrap());
    assert_eq!([2.0 / 3.0, 2.0, 2e20 / 3.0].map(text), ["0.667", "2.0", "6.667e+19"]);
}

#[test]
fn a_large_view_downloads_only_what_it_shows() {
    let values: Vec<i32> = (0..60_000).collect();
    let expected = "\
[[  299   599   899 ... 59399 59699 59999]
 [  297   597   897 ... 59397 59697 59997]
 [  295   595   895 ... 59395 59695 59995]
 ...
 [    5   305   605 ... 59105 59405 59705]
 [    3   303   603 ... 59103 59403 59703]
 [    1   301   601 ... 59101 59401 59701]]";
    for device in support::devices() {
        let whole = device.from_slice(&values).unwrap().reshape((200, 300)).unwrap();
        let view = whole.transpose().index(s![..;-2]).unwrap();
        let before = device.stats().bytes_downloaded();
        assert_eq!(view.to_string(), expected, "{device}");
        assert_eq!(device.stats().bytes_downloaded() - before, 36 * 4, "{device}");
    }
}

#[test]
fn a_summary_may_need_more_than_64_axes() {
    let values: Vec<i32> = (0..1001).collect();
    let shape = [&[1; 63][..], &[1001]].concat();
    for device in support::devices() {
        let text = device.from_slice(&values).unwrap().reshape(&shape[..]).unwrap().to_string();
        let words: Vec<_> = text.trim_matches(['[', ']']).split_whitespace().collect();
        assert_eq!(words, ["0", "1", "2", "...", "998", "999", "1000"], "{device}");
    }
}

#[test]
fn a_deferred_array_is_evaluated() {
    for device in support::devices() {
        let a = device.from_slice(&[1.0f32, 2.5]).unwrap();
        assert_eq!((&a * 3).to_string(), "[3.  7.5]", "{device}");
    }
}

#[test]
fn a_failed_evaluation_prints_its_error() {
    let one = support::cpu().from_slice(&[1u8]).unwrap();
    // No axis is long enough to cut, and no machine has room for 2^60 elements.
    let huge = one.broadcast_to(&[4usize; 30][..]).unwrap();
    let error = huge.to_vec::<u8>().unwrap_err();
    assert_eq!(huge.to_string(), format!("<{error}>"));
}

#[test]
fn width_fill_and_sign_apply_to_each_element() {
    let cpu = support::cpu();
    let a = cpu.from_slice(&[1, -20, 300]).unwrap();
    assert_eq!(format!("{a:5}"), "[    1   -20   300]");
    assert_eq!(format!("{a:2}"), "[  1 -20 300]");
    assert_eq!(format!("{a:<4}"), "[1    -20  300 ]");
    assert_eq!(format!("{a:·^5}"), "[··1·· ·-20· ·300·]");
    assert_eq!(format!("{a:+05}"), "[+0001 -0020 +0300]");
    assert_eq!(format!("{:6}", a.gt(0)), "[  True  False   True]");

    let x = cpu.from_slice(&[0.126, -2.5, f64::NAN]).unwrap();
    assert_eq!(format!("{x:7.2}"), "[   0.13   -2.5      nan]");
    assert_eq!(format!("{x:06.2}"), "[000.13 -02.5     nan]");
    assert_eq!(format!("{:8.2}", x.index(s![0]).unwrap()), "    0.13");
    let z = cpu.from_slice(&[Complex::new(1.0, -2.0)]).unwrap();
    assert_eq!(format!("{z:+9}"), "[  +1.-2.j]");
}

#[test]
fn wide_elements_wrap_sooner() {
    let a = support::cpu().arange(0, 4, 1, DType::I32).unwrap();
    assert_eq!(format!("{a:20}"), format!("[{:20} {:20} {:20}\n {:20}]", 0, 1, 2, 3));
}

#[test]
fn the_exponent_format_is_always_scientific() {
    let a = support::cpu().from_slice(&[0.0, 1234.5]).unwrap();
    assert_eq!(format!("{a:.2e}"), "[0.00e+00 1.23e+03]");
    let alone = |i: usize| format!("{:.2e}", a.index(s![i]).unwrap());
    assert_eq!([0, 1].map(alone), ["0e+00", "1.23e+03"]);
}
