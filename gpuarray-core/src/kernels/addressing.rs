//! How a kernel finds each operand's element from the template's flat indices.
//!
//! A template counts with one index for each part of a task's axes: a reduction has one for the
//! kept axes and one for the reduced. Only the pattern of the strides is compiled in.

use std::fmt::Write;
use std::ops::Range;

use smallvec::SmallVec;

use crate::layout::reach;
use crate::task::{Operand, Stage};

/// 32-bit indices stop short of overflow, so that templates may step a little past the end.
pub(super) const NARROW_LIMIT: usize = (1 << 31) - (1 << 20);

/// A shape cut into consecutive parts, each counted by one index.
#[derive(Clone)]
pub(super) struct Space<'a> {
    shape: &'a [usize],
    parts: SmallVec<[Range<usize>; 3]>,
}

impl<'a> Space<'a> {
    /// A new part starts at each axis in `cuts`.
    pub fn new(shape: &'a [usize], cuts: &[usize]) -> Self {
        let starts = [0].into_iter().chain(cuts.iter().copied());
        let ends = cuts.iter().copied().chain([shape.len()]);
        Self { shape, parts: starts.zip(ends).map(|(start, end)| start..end).collect() }
    }

    pub fn needs_wide_indices(&self, stage: &Stage) -> bool {
        let count = |part: &Range<usize>| self.shape[part.clone()].iter().product::<usize>();
        let span = |operand: &Operand| {
            let (low, high) = reach(self.shape, &operand.strides);
            high.abs_diff(low)
        };
        self.parts.iter().map(count).chain(stage.operands().map(span)).any(|n| n >= NARROW_LIMIT)
    }
}

/// The extent, multiplier and shift with which `i / extent` is `(mul_hi(i, m) + i) >> s`.
///
/// That holds for any non-negative signed `i`, and is several times faster than dividing.
pub(super) fn divisor_words(extent: usize, wide: bool) -> [u64; 3] {
    let divisor = extent.max(1) as u64;
    let shift = divisor.next_power_of_two().ilog2();
    let excess = u128::from((1 << shift) - divisor);
    let multiplier = (excess << if wide { 64 } else { 32 }) / u128::from(divisor) + 1;
    [divisor, multiplier as u64, shift.into()]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Counter {
    /// A template's index, for a part that the operand steps through evenly.
    Index(u8),
    /// The coordinate along one axis.
    Axis(u8),
}

/// A counter times a stride, which is 1 or else in the given word.
type Term = (Counter, Option<u16>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Walk {
    offset_word: u16,
    terms: SmallVec<[Term; 4]>,
}

/// The part's axes, and where its divisors start if some operand needs its coordinates.
type Part = (Range<u8>, Option<u16>);

/// The compiled-in side of a stage's addresses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Addressing {
    parts: SmallVec<[Part; 3]>,
    /// The inputs' walks, then the outputs'.
    walks: Vec<Walk>,
}

impl Addressing {
    /// Finds the pattern, and appends the numbers that go with it to `words`.
    pub fn new(space: &Space, stage: &Stage, wide: bool, words: &mut Vec<u64>) -> Self {
        let mut push = |value: isize| {
            words.push(value as u64);
            words.len() as u16 - 1
        };
        let mut split_parts = 0u8;
        let mut walks: Vec<Walk> = Vec::with_capacity(stage.inputs.len() + stage.outputs.len());
        for operand in stage.operands() {
            let (offset_word, strides) = (push(operand.offset), &operand.strides);
            // Sharing words lets the compiler compute the offset of like operands once.
            if let Some((_, like)) = stage.operands().zip(&walks).find(|w| w.0.strides == *strides)
            {
                walks.push(Walk { offset_word, terms: like.terms.clone() });
                continue;
            }
            let mut terms = SmallVec::new();
            let mut term = |counter, stride| match stride {
                0 => {}
                1 => terms.push((counter, None)),
                _ => terms.push((counter, Some(push(stride)))),
            };
            for (number, axes) in space.parts.iter().enumerate().filter(|part| !part.1.is_empty()) {
                let even =
                    |axis: usize| strides[axis - 1] == strides[axis] * space.shape[axis] as isize;
                if (axes.start + 1..axes.end).all(even) {
                    term(Counter::Index(number as u8), strides[axes.end - 1]);
                } else {
                    split_parts |= 1 << number;
                    axes.clone().for_each(|axis| term(Counter::Axis(axis as u8), strides[axis]));
                }
            }
            walks.push(Walk { offset_word, terms });
        }
        let part = |(number, axes): (usize, &Range<usize>)| {
            let divisors = (split_parts >> number & 1 == 1).then(|| {
                let first = words.len() as u16;
                let inner_extents = &space.shape[axes.start + 1..axes.end];
                words.extend(inner_extents.iter().flat_map(|&extent| divisor_words(extent, wide)));
                first
            });
            (axes.start as u8..axes.end as u8, divisors)
        };
        Self { parts: space.parts.iter().enumerate().map(part).collect(), walks }
    }

    /// The pattern that suits any strides, for parts of these `ranks`, and how many words it takes:
    /// each operand's offset and strides, then the divisors of each part's inner axes.
    pub fn general(ranks: &[usize], operands: usize) -> (Self, usize) {
        let pitch = 1 + ranks.iter().sum::<usize>();
        let (mut parts, mut counters, mut words) = (SmallVec::new(), Vec::new(), operands * pitch);
        for (number, &rank) in ranks.iter().enumerate() {
            let axes = counters.len() as u8..(counters.len() + rank) as u8;
            match rank {
                1 => counters.push(Counter::Index(number as u8)),
                _ => counters.extend(axes.clone().map(Counter::Axis)),
            }
            parts.push((axes, (rank > 1).then_some(words as u16)));
            words += 3 * (rank - 1);
        }
        let walk = |operand: usize| {
            let offset_word = (operand * pitch) as u16;
            let terms = counters.iter().copied().zip((offset_word + 1..).map(Some)).collect();
            Walk { offset_word, terms }
        };
        (Self { parts, walks: (0..operands).map(walk).collect() }, words)
    }

    /// The indices as C parameters, each followed by a comma.
    pub fn index_parameters(&self) -> String {
        (0..self.parts.len()).map(|part| format!("ga_index i{part}, ")).collect()
    }

    /// Statements that split the indices into the coordinates that `offset` uses.
    pub fn coordinates(&self) -> String {
        let mut text = String::new();
        for (part, (axes, divisors)) in self.parts.iter().enumerate() {
            let Some(first_word) = *divisors else { continue };
            let mut rest = format!("i{part}");
            for axis in (axes.start + 1..axes.end).rev() {
                let extent = first_word + 3 * u16::from(axis - axes.start - 1);
                let (multiplier, shift) = (extent + 1, extent + 2);
                let _ = writeln!(
                    text,
                    "  ga_index q{axis} = ga_quotient({rest}, p.w{multiplier}, p.w{shift}), \
                     c{axis} = {rest} - q{axis} * (ga_index)p.w{extent};"
                );
                rest = format!("q{axis}");
            }
            let _ = writeln!(text, "  ga_index c{} = {rest};", axes.start);
        }
        text
    }

    /// The offset of the operand's first element, as a 64-bit expression.
    pub fn origin(&self, operand: usize) -> String {
        format!("(ga_long)p.w{}", self.walks[operand].offset_word)
    }

    /// The offset of the operand's current element from its first.
    pub fn offset(&self, operand: usize) -> String {
        let term = |&(counter, stride): &Term| {
            let counter = match counter {
                Counter::Index(part) => format!("i{part}"),
                Counter::Axis(axis) => format!("c{axis}"),
            };
            stride.map_or(counter.clone(), |word| format!("{counter} * (ga_index)p.w{word}"))
        };
        let terms: Vec<_> = self.walks[operand].terms.iter().map(term).collect();
        if terms.is_empty() { "0".into() } else { terms.join(" + ") }
    }

    /// A bit for each index along which the operand moves.
    pub fn moving_parts(&self, operand: usize) -> u8 {
        let part = |counter| match counter {
            Counter::Index(part) => usize::from(part),
            Counter::Axis(axis) => self.parts.partition_point(|(axes, _)| axes.end <= axis),
        };
        self.walks[operand].terms.iter().fold(0, |parts, &(counter, _)| parts | 1 << part(counter))
    }

    /// Whether the operand moves along the last axis.
    pub fn moves_innermost(&self, operand: usize) -> bool {
        let (last_part, last_axes) = (self.parts.len() - 1, &self.parts[self.parts.len() - 1].0);
        self.walks[operand].terms.last().is_some_and(|&(counter, _)| match counter {
            Counter::Index(part) => usize::from(part) == last_part,
            Counter::Axis(axis) => axis + 1 == last_axes.end,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::divisor_words;

    #[test]
    fn multiplying_divides_exactly_up_to_the_largest_index() {
        for (wide, bits) in [(false, 32), (true, 64)] {
            let top = (1u128 << (bits - 1)) - 1;
            for divisor in [1, 2, 3, 7, 641, 16383, 16384, 16385, top / 2, top / 2 + 2, top] {
                let [_, multiplier, shift] = divisor_words(divisor as usize, wide);
                for i in [0, 1, divisor - 1, divisor, top - top % divisor - 1, top - 1, top] {
                    let quotient = (((i * u128::from(multiplier)) >> bits) + i) >> shift;
                    assert_eq!(quotient, i / divisor, "{i} / {divisor}");
                }
            }
        }
    }
}
