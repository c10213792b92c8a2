//! Totals of the consecutive segments of a list of terms. Every sparse product and sum is one.
//!
//! A short segment is walked by one thread. A long one takes the totals of the aligned blocks that
//! lie within it, and so on up, so that no thread takes more than [`WALK`] terms from each level.
//! The order of a segment's sum depends only on its bounds.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use gpuarray_core::DType::I64;
use gpuarray_core::internal::{BinaryOp, Formula, Function, Scope, positions, repeat_while};
use gpuarray_core::{Array, DType, Operand, Result, Side, checked as f};

use super::vectors::{bounds, gather, iota, neighbours, wide};

const BLOCK_BITS: usize = 5;
const BLOCK: usize = 1 << BLOCK_BITS;
const WALK: usize = 2 * BLOCK;

/// Segment `i` has the terms from `pointers[i]` up to `pointers[i + 1]`.
pub struct Segments {
    pub pointers: Array,
    terms: usize,
    /// No segment is longer.
    longest: usize,
    /// Where each block ends, or where it begins if no segment needs its total.
    block_ends: OnceLock<Array>,
}

/// Term `k` is `data[order[k]] * factor[others[k], column]`, less the parts that are absent.
pub struct Terms<'a> {
    pub data: &'a Array,
    pub order: Option<&'a Array>,
    /// The `others`, and a `factor` with two axes.
    pub product: Option<(&'a Array, &'a Array)>,
}

impl Segments {
    pub fn new(pointers: Array, terms: usize, longest: usize) -> Self {
        Self { pointers, terms, longest: longest.min(terms), block_ends: OnceLock::new() }
    }

    /// Waits to find the longest, which spares short segments the launches for blocks.
    pub fn measured(pointers: Array, terms: usize) -> Result<Self> {
        let mut segments = Self::new(pointers, terms, terms);
        if terms > WALK {
            let [_, longest] = bounds(&segments.lengths()?)?;
            segments.longest = longest.item()?;
        }
        Ok(segments)
    }

    /// The same segments, with pointers of another dtype.
    pub fn with_pointers(&self, pointers: Array) -> Self {
        Self::new(pointers, self.terms, self.longest)
    }

    pub fn count(&self) -> usize {
        self.pointers.size() - 1
    }

    pub fn lengths(&self) -> Result<Array> {
        let [begins, ends] = neighbours(&self.pointers)?;
        f::subtract(ends, begins)
    }

    /// The segment of each term, as an i64.
    pub fn owners(&self) -> Result<Array> {
        let [_, ends] = neighbours(&self.pointers)?;
        ends.searchsorted(iota(ends.device(), self.terms)?, Side::Right)
    }

    /// The sum, maximum or minimum of each segment of a vector. Only the sum suits empty segments.
    pub fn reduce(&self, op: BinaryOp, data: &Array) -> Result<Array> {
        let terms = Terms { data, order: None, product: None };
        self.fold(op, &terms, data.dtype())?.reshape(self.count())
    }

    /// The totals in `dtype`, with a row for each segment and the columns of the factor.
    pub fn fold(&self, op: BinaryOp, terms: &Terms, dtype: DType) -> Result<Array> {
        let device = self.pointers.device();
        let width = terms.product.map_or(1, |(_, factor)| factor.shape()[1]);
        let walk = |terms: &Terms, [begins, ends]: [&Array; 2], levels: &[Array]| {
            let kernel = Kernel {
                op,
                dtype,
                data: terms.data.dtype(),
                order: terms.order.map(Array::dtype),
                others: terms.product.map(|(others, _)| others.dtype()),
                depth: levels.len(),
            };
            let mut sources = vec![terms.data];
            sources.extend(terms.order);
            sources.extend(terms.product.into_iter().flat_map(<[_; 2]>::from));
            sources.extend(levels);
            let (column, stride): (Operand, Operand) = match width {
                1 => (0.into(), 1.into()),
                _ => (iota(device, width)?.into(), width.into()),
            };
            let arguments =
                [begins.expand_dims(1)?.into(), ends.expand_dims(1)?.into(), column, stride];
            let place = (device, &[begins.size(), width][..]);
            kernel.function().apply(place, &arguments, &sources).map(|mut it| it.remove(0))
        };

        let mut levels: Vec<Array> = Vec::new();
        while self.longest >> (BLOCK_BITS * levels.len()) > WALK {
            let blocks = self.terms >> (BLOCK_BITS * (levels.len() + 1));
            let edges = |first| positions(device, &[blocks], first, &[BLOCK as isize]);
            levels.push(match levels.last() {
                None => walk(terms, [&edges(0)?, self.block_ends()?], &[])?,
                Some(data) => {
                    let totals = Terms { data, order: None, product: None };
                    walk(&totals, [&edges(0)?, &edges(BLOCK as isize)?], &[])?
                }
            });
        }
        let [begins, ends] = neighbours(&self.pointers)?;
        walk(terms, [&begins, &ends], &levels)
    }

    fn block_ends(&self) -> Result<&Array> {
        if let Some(known) = self.block_ends.get() {
            return Ok(known);
        }
        let begins =
            positions(self.pointers.device(), &[self.terms / BLOCK], 0, &[BLOCK as isize])?;
        let [_, segment_ends] = neighbours(&self.pointers)?;
        let owners = segment_ends.searchsorted(&begins, Side::Right)?;
        let [first, last] = [&self.pointers, &segment_ends].map(|it| wide(&gather(it, &owners)?));
        let (first, last, ends) = (first?, last?, f::add(&begins, BLOCK)?);
        let is_long = f::greater(f::subtract(&last, first)?, WALK)?;
        let ends = f::select(&f::logical_and(is_long, f::less_equal(&ends, last)?)?, ends, begins)?;
        ends.eval()?;
        Ok(self.block_ends.get_or_init(|| ends))
    }
}

/// All that the program of a walk depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kernel {
    op: BinaryOp,
    dtype: DType,
    data: DType,
    order: Option<DType>,
    others: Option<DType>,
    /// How many levels of block totals follow the terms' own sources.
    depth: usize,
}

impl Kernel {
    fn function(self) -> Function {
        static BUILT: LazyLock<Mutex<HashMap<Kernel, Function>>> = LazyLock::new(Mutex::default);
        let build = || {
            let mut sources = vec![self.data];
            sources.extend(self.order);
            sources.extend(self.others.into_iter().flat_map(|others| [others, self.dtype]));
            sources.extend(std::iter::repeat_n(self.dtype, self.depth));
            let first_level = sources.len() - self.depth;
            Function::new(&[I64; 4], &sources, |scope| vec![self.total(scope, first_level)])
        };
        let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
        built.entry(self).or_insert_with(build).clone()
    }

    fn term<'b>(self, scope: &Scope<'b>, place: Formula<'b>) -> Formula<'b> {
        let in_row = |row: Formula<'b>| row.cast(I64) * scope.arguments[3] + scope.arguments[2];
        let stored = if self.order.is_some() { scope.load(1, place) } else { place };
        if self.others.is_none() {
            return scope.load(0, in_row(stored)).cast(self.dtype);
        }
        let others = 1 + usize::from(self.order.is_some());
        let factor = scope.load(others + 1, in_row(scope.load(others, place)));
        scope.load(0, stored).cast(self.dtype) * factor
    }

    fn total<'b>(self, scope: &Scope<'b>, first_level: usize) -> Formula<'b> {
        let [mut begin, mut end, column, width] = std::array::from_fn(|it| scope.arguments[it]);
        // An extreme may meet its first term twice, and so needs no identity.
        let mut total = match self.op {
            BinaryOp::Add => scope.constant(0, self.dtype),
            _ => self.term(scope, begin),
        };
        for level in 0..=self.depth {
            let load = |place: Formula<'b>| match level {
                0 => self.term(scope, place),
                _ => scope.load(first_level + level - 1, place * width + column),
            };
            let (is_long, is_top) = ((end - begin).gt(WALK), level == self.depth);
            let (low, high) = ((begin + (BLOCK - 1)) >> BLOCK_BITS, end >> BLOCK_BITS);
            let [gap, after] = [low, high].map(|block| is_long.select(block * BLOCK, end));
            let skip = |place: Formula<'b>| {
                if is_top { place } else { place.equals(gap).select(after, place) }
            };
            let last = if is_top { end.binary(BinaryOp::Minimum, begin + WALK) } else { end };
            [total, _] = repeat_while(
                [total, skip(begin)],
                |[_, place]| place.lt(last),
                |[total, place]| [total.binary(self.op, load(place)), skip(place + 1)],
            );
            (begin, end) = (low, is_long.select(high, low));
        }
        total
    }
}
