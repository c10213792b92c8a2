//! Random orders of the numbers below `n`.
//!
//! A short one sorts random keys. A long one is a cipher on those numbers, which needs no sort and
//! fuses: a Feistel network on the rows and columns of a rectangle, as in Black and Rogaway (2002).

use super::Generator;
use crate::array::{Array, Operand};
use crate::dtype::DType::{self, I64, U32, U64};
use crate::error::Result;
use crate::expr::BinaryOp::{BitwiseXor, FloorDivide, GreaterEqual, Minimum};
use crate::expr::{Formula, philox, repeat_while};
use crate::ops::function::Function;

/// A network on short sides is measurably less random than a sort.
const SHORTEST_ENCIPHERED: usize = 1 << 16;
/// NIST's FF1 takes ten, from a million numbers on.
const ROUNDS: usize = 12;
/// How many widths are tried, for the rectangle with the least to spare.
const WIDTHS: usize = 256;

/// # Permutations
impl Generator {
    /// The i64 numbers below `n` in a random order.
    pub fn permutation(&mut self, n: usize) -> Result<Array> {
        self.or_rewind("permutation", |rng| match n < SHORTEST_ENCIPHERED {
            true => rng.integers(0..=u64::MAX, n, DType::U64)?.argsort(0),
            false => rng.enciphered(n),
        })
    }

    fn enciphered(&mut self, n: usize) -> Result<Array> {
        let positions = self.device.flat_positions(&[n])?;
        self.device.info().check_fits(n * size_of::<i64>())?;
        let widths = (n.isqrt()..).take(WIDTHS);
        let width = widths.min_by_key(|&width| n.next_multiple_of(width)).expect("there are some");
        let key = self.draw_stream().state.key;
        let mut arguments = vec![Operand::from(&positions)];
        arguments.extend([n, n.div_ceil(width), width].map(Operand::from));
        let keys = (0..ROUNDS as u64).map(|round| philox([round, 0], key)[0] as u32);
        arguments.extend(keys.map(Operand::from));

        let dtypes = [&[I64; 4][..], &[U32; ROUNDS]].concat();
        let function = Function::new(&dtypes, &[], |scope| {
            let (&[position, n, height, width], keys) =
                scope.arguments.split_first_chunk().expect("there are more");
            let row = position.binary(FloorDivide, width);
            let start = [row, position - row * width].map(|it| it.cast(U32));
            // What falls beyond `n` goes round again. A cycle through it came from below, so that ends.
            let [row, column, _] = repeat_while(
                [start[0], start[1], scope.constant(true, DType::Bool)],
                |[_, _, is_beyond]| is_beyond,
                |[mut row, mut column, _]| {
                    for pair in keys.chunks(2) {
                        row = shifted(row, scrambled(column, pair[0]), height);
                        column = shifted(column, scrambled(row, pair[1]), width);
                    }
                    [
                        row,
                        column,
                        (row.cast(I64) * width + column.cast(I64)).binary(GreaterEqual, n),
                    ]
                },
            );
            vec![row.cast(I64) * width + column.cast(I64)]
        });
        Ok(function.apply((self.device, &[n]), &arguments, &[])?.remove(0))
    }
}

/// A u32 whose high bits depend on every bit of `x` and `key`. The factors are Philox's.
fn scrambled<'b>(x: Formula<'b>, key: Formula<'b>) -> Formula<'b> {
    let mixed = (x + key) * 0xd251_1f53_u32;
    mixed.binary(BitwiseXor, mixed >> 15) * 0xcd9e_8d57_u32
}

/// The u32 `x`, moved round a circle of `extent` by the share of it that `by` is of 2^32.
fn shifted<'b>(x: Formula<'b>, by: Formula<'b>, extent: Formula<'b>) -> Formula<'b> {
    let sum = x + ((by.cast(U64) * extent.cast(U32).cast(U64)) >> 32).cast(U32);
    // A difference below zero wraps, and is then the greater.
    sum.binary(Minimum, sum - extent.cast(U32))
}
