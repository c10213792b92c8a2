//! The methods of ufuncs.

use gpuarray::{At, Result};

use crate::convert::{ArrayLike, Term, worded};
use crate::index::Key;

worded!(Update(fn(At, Term) -> Result<()>):
    "add" => At::add, "subtract" => At::sub, "multiply" => At::mul, "divide" => At::div,
    "maximum" => At::maximum, "minimum" => At::minimum,
);

functions! {
    update_at(update: Update, x: ArrayLike, key: Key, value: Term) casting(value, x)
        => update.0(x.at(&key.items), value);
}
