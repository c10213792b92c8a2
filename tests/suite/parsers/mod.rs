//! Any text or file is accepted or refused: no panic, no overflow of the stack, no endless wait.
//!
//! These are quick and seeded. `fuzz/` searches further, from the same samples.

mod targets;

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use gpuarray::DType::F32;
use gpuarray::ErrorKind;
use gpuarray::kernel::{Elementwise, Parameter};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support;

/// Pieces that the samples lack, between bars.
const ODDITIES: &str =
    "0|-1|4294967296|18446744073709551615|1e999|é|\u{2003}|\0|\n|(|\"|/*|...|True";

fn target(name: &str) -> targets::Target {
    targets::ALL.iter().find(|(known, _)| *known == name).unwrap().1
}

/// Cuts into whole words and single other bytes, so that most edits leave something to parse.
fn pieces(bytes: &[u8]) -> Vec<&[u8]> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    bytes.chunk_by(|a, b| is_in_word(a) && is_in_word(b) || [a, b] == [&b' '; 2]).collect()
}

/// Gives a parser its samples with a few pieces replaced. It must accept a fair share.
fn mutate(name: &str, folder: &str, cases: u32) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(folder);
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    paths.sort();
    let samples: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    let samples: Vec<_> = samples.iter().map(|bytes| pieces(bytes)).collect();
    let mut stock = samples.concat();
    stock.extend(ODDITIES.split('|').map(str::as_bytes));
    stock.sort_unstable();
    stock.dedup();

    let accepted = AtomicU32::new(0);
    let edits = prop::collection::vec((any::<Index>(), 0..2usize, any::<Index>()), 0..3);
    support::for_random(cases, 8, (any::<Index>(), edits), |(sample, edits)| {
        let mut text = sample.get(&samples).clone();
        for (place, removed, inserted) in edits {
            let start = place.index(text.len());
            text.splice(start..start + removed, [*inserted.get(&stock)]);
        }
        accepted.fetch_add(target(name)(&text.concat()).into(), Ordering::Relaxed);
    });
    assert!(accepted.into_inner() > cases / 10, "too few got far into the parser");
}

#[test]
fn mutated_npy_files() {
    mutate("npy", "npy", 2000);
}

#[test]
fn mutated_npz_files() {
    mutate("npz", "npz", 500);
}

#[test]
fn mutated_safetensors_files() {
    mutate("safetensors", "safetensors", 500);
}

#[test]
fn mutated_kernels() {
    mutate("kernel", "seeds/kernel", 400);
}

#[test]
fn mutated_reductions() {
    mutate("reduction", "seeds/reduction", 300);
}

#[test]
fn mutated_subscripts() {
    mutate("einsum", "seeds/einsum", 500);
}

#[test]
fn mutated_names() {
    mutate("name", "seeds/name", 300);
}

/// So many copies of `text`, in each of which `#` is its number.
fn numbered(text: &str, count: usize) -> String {
    (0..count).map(|number| text.replace('#', &number.to_string())).collect()
}

const LOOP: &str = "for (int a# = 0; a# < 1; a#++) ";

/// Each way to nest, as what comes before, within and after.
const NESTINGS: [[&str; 3]; 14] = [
    ["(", "x", ")"],
    ["- ", "x", ""],
    ["(int)", "x", ""],
    ["y = ", "x", ""],
    ["p ? x : ", "x", ""],
    ["sin(", "x", ")"],
    ["j[", "0", "]"],
    ["", "x", "+x"],
    ["", "p", "&&p"],
    ["", "c", ".x"],
    ["{", "y = x;", "}"],
    ["if (p) ", "y = x;", ""],
    ["if (p) y = 1; else ", "y = x;", ""],
    [LOOP, "y = x;", ""],
];

#[test]
fn nesting_is_refused_before_the_stack_runs_out() {
    // The smallest that Rust gives a thread.
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    let nest = || {
        for [before, within, after] in NESTINGS {
            let accepts = |depth: usize| {
                let text = [&numbered(before, depth), within, &after.repeat(depth)].concat();
                target("kernel")(text.as_bytes())
            };
            assert!(accepts(1) && (after == ".x" || accepts(120)), "{before}{within}{after}");
            assert!(!accepts(130) && !accepts(48_000 / (before.len() + after.len())), "{before}");
        }
        let deepest = format!("{}y = x{};", "if (p) ".repeat(120), "+x".repeat(120));
        assert!(target("kernel")(deepest.as_bytes()));
        assert!(target("kernel")("y += x;".repeat(3000).as_bytes()));
    };
    thread.spawn(nest).unwrap().join().unwrap();
}

#[test]
fn texts_that_took_quadratic_time_are_refused() {
    let (names, loops) = (numbered("int v#;", 3000), numbered(LOOP, 100));
    for (text, cause) in [
        (".".repeat(65_000), "expected a value"),
        (format!("y = y{}", "[0]".repeat(21_000)), "more than 64 subscripts"),
        (format!("{names}{loops}{}y", "y++,".repeat(7000)), "more than 16384 steps"),
    ] {
        let error = Elementwise::new([Parameter::in_out("y", F32)], &text).unwrap_err();
        assert!(error.kind() == ErrorKind::Compile && error.to_string().contains(cause), "{error}");
    }
}
