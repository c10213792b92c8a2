//! Reading and writing through index expressions.

// In the order in which rustdoc shows their methods.
mod subscript;
mod take;
pub(crate) mod compact;
mod bincount;

pub(crate) mod grid;
pub(crate) mod offsets;
mod scatter;
mod selected;
mod selection;

pub(crate) use bincount::tally;
pub(crate) use scatter::as_array;
pub use selected::{Argument, Operation, Selected, Total};
use selection::{Pick, Selection};
use smallvec::SmallVec;
pub use take::IndexMode;

use super::elementwise::{in_place, update_call};
use crate::array::{Arg, Array, Call, Entry, Index, Operand, Term};
use crate::dtype::DType;
use crate::error::{During, Result};
use crate::expr::{BinaryOp, Ufunc};
use crate::graph::Op;
use crate::index::{self, Plan};
use crate::layout::Layout;

/// An index expression on an array, planned but with its arrays still unread.
struct Indexed {
    array: Array,
    plan: Plan,
    /// The expression's arrays.
    entries: SmallVec<[Entry; 1]>,
}

impl Indexed {
    fn new(array: &Array, index: &[Index]) -> Result<Self> {
        let items: SmallVec<[_; 4]> = index.iter().map(Index::item).collect();
        let arrays = index.iter().filter(|index| !matches!(index.0, Entry::Basic(_)));
        let entries = arrays.map(|index| index.0.clone()).collect();
        Ok(Self { array: array.view(), plan: index::plan(array.layout(), &items)?, entries })
    }

    /// If the only array is a mask on the device: the view that it picks from, and the mask with
    /// axes added so that it broadcasts against that view.
    fn masked(&self) -> Option<(Array, Array)> {
        let ([Entry::Device(mask)], &[first]) = (&self.entries[..], &self.plan.indexed[..]) else {
            return None;
        };
        let Plan { view, place, .. } = &self.plan;
        // An empty mask need not have the extents of the axes that it covers.
        let is_mask = mask.dtype() == DType::Bool && mask.size() > 0;
        if !is_mask || index::check_rank(view.ndim() + mask.ndim()).is_err() {
            return None;
        }
        let masked_axes = self.array.layout().axes().skip(first).take(mask.ndim());
        let axes = view.axes().take(*place).chain(masked_axes).chain(view.axes().skip(*place));
        let padded = mask.layout().axes().chain((*place..view.ndim()).map(|_| (1, 0)));
        let mask = mask.with_axes(padded);
        Some((self.array.with_layout(Layout::from_axes(axes, view.offset)), mask))
    }

    /// Reads the arrays, as far as the result's shape needs.
    fn selection(self) -> Result<Selection> {
        let Self { array, plan, entries } = self;
        let pick = |(entry, &axis): (Entry, &usize)| Pick::new(&array, entry, axis);
        let picks = entries.into_iter().zip(&plan.indexed).map(pick).collect::<Result<_>>()?;
        Selection::new(array, plan.view, plan.place, picks)
    }

    fn read(self) -> Result<Array> {
        match self.masked() {
            Some((view, mask)) if self.plan.view.ndim() == 0 => view.compress(&mask),
            _ => self.selection()?.read(),
        }
    }

    /// `a[index] = value`, or `op.at(a, index, value)`.
    fn write(self, op: Option<Ufunc>, value: Operand) -> Result<()> {
        // A value that does not vary along the mask needs no count of it: this is one select.
        let trailing = self.plan.view.ndim() - self.plan.place;
        let is_uniform = match value.term() {
            Term::Array(value) => value.ndim() <= trailing,
            Term::Scalar(_) => true,
        };
        let Some((view, mask)) = self.masked().filter(|_| is_uniform) else {
            return self.selection()?.write(op, value);
        };
        if let Term::Array(value) = value.term() {
            value.layout().broadcast_to(&view.shape()[view.ndim() - trailing..])?;
        }
        let new = match op {
            Some(op) => op.of(&[Term::Array(&view), value.term()])?.cast(view.dtype())?,
            None => as_array(&view, value.term(), view.dtype())?,
        };
        drop((self, value));
        select_into(&view, mask, new)
    }

    /// `op.at(a, index)`.
    fn map(self, op: Ufunc) -> Result<()> {
        let Some((view, mask)) = self.masked() else { return self.selection()?.map(op) };
        drop(self);
        select_into(&view, mask, op.of(&[Term::Array(&view)])?.cast(view.dtype())?)
    }
}

/// Overwrites `view` with `new`, of its dtype, where `mask` is true.
fn select_into(view: &Array, mask: Array, new: Array) -> Result<()> {
    // The other elements are read under the write's lock, so another thread's writes to them stay.
    let args = [&mask, &new, view].map(Arg::Array);
    let writing = Call::new(Op::Select, args, view.dtype()).start_write(view)?;
    // These would count as arrays that wait to read the old contents.
    drop((mask, new));
    writing.finish()
}

/// Part of an array, about to be written. See [`Array::at`].
///
/// The value is broadcast to the part's shape. If the two overlap, the result is as if the value
/// had been copied first. Where an index is repeated, `set` keeps the last value and the others
/// apply every one, like `numpy.add.at`.
///
/// # Errors
/// Each method fails, and writes nothing, if the index is invalid, the array is read-only, the
/// value does not broadcast or is on another device, or memory runs out. Those named for an
/// operation also fail if their result cannot be cast back under
/// [`Casting::SameKind`](crate::Casting::SameKind).
#[must_use = "nothing is written until `set` or another method is called"]
pub struct At(Result<Place>);

enum Place {
    View(Array),
    Indexed(Box<Indexed>),
}

macro_rules! updates {
    ($($method:ident $symbol:literal $op:ident;)*) => {$(
        #[doc = concat!("`a[index] ", $symbol, " value`.")]
        #[allow(clippy::should_implement_trait, reason = "it writes, and returns a `Result`")]
        pub fn $method<'a>(self, value: impl Into<Operand<'a>>) -> Result<()> {
            self.update(BinaryOp::$op, value.into())
        }
    )*};
}

impl At {
    /// `a[index] = value`, cast as by `astype`. A scalar must fit the dtype.
    pub fn set<'a>(self, value: impl Into<Operand<'a>>) -> Result<()> {
        match self.0? {
            Place::View(view) => view.overwrite(value.into()),
            Place::Indexed(indexed) => indexed.write(None, value.into()),
        }
        .during("set")
    }

    updates! {
        add "+=" Add;
        sub "-=" Subtract;
        mul "*=" Multiply;
        div "/=" Divide;
    }

    /// Keeps the greatest of each element and the values for it, like `numpy.maximum.at`.
    ///
    /// ```
    /// let a = gpuarray::device("cpu")?.from_slice(&[1, 5])?;
    /// let values = a.device().from_slice(&[4, 3, 2])?;
    /// a.at(gpuarray::s![[0, 0, 1]]).maximum(&values)?;
    /// assert_eq!(a.to_vec::<i32>()?, [4, 5]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn maximum<'a>(self, value: impl Into<Operand<'a>>) -> Result<()> {
        self.update(BinaryOp::Maximum, value.into())
    }

    /// Keeps the least of each element and the values for it, like `numpy.minimum.at`.
    pub fn minimum<'a>(self, value: impl Into<Operand<'a>>) -> Result<()> {
        self.update(BinaryOp::Minimum, value.into())
    }

    /// Updates each element with each value for it in turn, like `ufunc.at`. Every result is cast
    /// back as by `astype`. Where the order does not matter, the values may be joined first.
    ///
    /// ```
    /// use gpuarray::{Ufunc, s};
    /// let a = gpuarray::device("cpu")?.from_slice(&[2, 7])?;
    /// a.at(s![[0, 1, 0]]).apply(Ufunc::Pow, 2)?;
    /// a.at(s![[1, 1]]).apply(Ufunc::Multiply, 1.5)?;
    /// assert_eq!(a.to_vec::<i32>()?, [16, 109]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn apply<'a>(self, ufunc: Ufunc, value: impl Into<Operand<'a>>) -> Result<()> {
        let value = value.into();
        ufunc.method("at", 2, || match self.0? {
            Place::View(view) => {
                view.write(value, |old, value| ufunc.to_call(&[Term::Array(old), value]))
            }
            Place::Indexed(indexed) => {
                indexed.array.device().indivisibly(|| indexed.write(Some(ufunc), value))
            }
        })
    }

    /// [`apply`](Self::apply) for a function of one operand.
    pub fn map(self, ufunc: Ufunc) -> Result<()> {
        ufunc.method("at", 1, || match self.0? {
            Place::View(view) => ufunc.to_call(&[Term::Array(&view)])?.start_write(&view)?.finish(),
            Place::Indexed(indexed) => indexed.array.device().indivisibly(|| indexed.map(ufunc)),
        })
    }

    fn update(self, op: BinaryOp, value: Operand) -> Result<()> {
        match self.0? {
            Place::View(view) => in_place(op, &view, value),
            Place::Indexed(indexed) => {
                update_call(op, &indexed.array, value.term()).during(op.name())?;
                let device = indexed.array.device();
                device.indivisibly(|| indexed.write(Some(op.into()), value)).during(op.name())
            }
        }
    }
}
