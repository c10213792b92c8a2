//! What a first program does: making arrays from Rust's data, reading them, and checking them.

mod assertions;
mod iteration;
mod making;
mod reading;

use std::fmt::Debug;

use gpuarray::{ErrorKind, Result};

#[track_caller]
fn assert_refused(outcome: Result<impl Debug>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}
