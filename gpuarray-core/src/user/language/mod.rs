//! The safe subset of C in which users write expression kernels, lowered to a `Program`.
//!
//! `reference.md` defines the language. No user's text reaches a device's compiler.

mod arithmetic;
mod arrays;
mod assignments;
mod declarations;
mod draws;
mod expressions;
mod folding;
mod functions;
mod helpers;
mod lexer;
mod loops;
mod lowering;
mod names;
mod parser;
mod statements;
mod stores;
mod syntax;
mod unrolling;

pub(super) use lowering::{Binding, Kind, Lowered, Lowering, Need};
pub(super) use names::check_name;
pub(super) use stores::{MOST_TURNS, Scattered};

use crate::error::{Error, ErrorKind};

/// The places in a preamble count from here, which is past the end of any other text.
const PREAMBLE: usize = 1 << 20;

/// What a user wrote.
#[derive(Clone, Copy, Default)]
struct Text<'s> {
    preamble: &'s str,
    code: &'s str,
}

/// A mistake in a user's text, at a byte of it.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    at: usize,
    message: String,
}

type Parsed<T> = Result<T, Fault>;

macro_rules! fault {
    ($at:expr, $($message:tt)+) => {
        return Err($crate::user::language::Fault { at: $at, message: format!($($message)+) })
    };
}
use fault;

impl Fault {
    /// The error that points at the place in `text`.
    fn in_text(self, text: Text, kind: ErrorKind) -> Error {
        /// How many characters are quoted on either side.
        const QUOTED: usize = 60;
        let (part, (before, after)) = match self.at.checked_sub(PREAMBLE) {
            Some(at) => ("the preamble, ", text.preamble.split_at(at)),
            None => ("", text.code.split_at(self.at)),
        };
        let start = before.rsplit('\n').next().unwrap_or_default();
        let (line, column) = (before.matches('\n').count() + 1, start.chars().count() + 1);
        let blanked = |c: char| if c.is_control() { ' ' } else { c };
        let start: String =
            start.chars().skip(column.saturating_sub(QUOTED)).map(blanked).collect();
        let end = after.lines().next().unwrap_or_default();
        let end: String = end.chars().take(QUOTED).map(blanked).collect();
        let (message, indent) = (self.message, start.chars().count());
        let quoted = format!("\n  {start}{end}\n  {:indent$}^", "");
        Error::new(kind, format!("{part}line {line}, column {column}: {message}{quoted}"))
    }
}
