//! Runs an operation at the call, where that takes less time than to defer it.
//!
//! On the CPU that holds for one element, and for a short line, which gains nothing by fusion. Lines
//! are deferred all the same, so that small programs run as large ones do, until a loop is seen to
//! write an array piece by piece. That array then stays ready, as does what is computed from it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Engine;
use crate::backend::{Line, Source};
use crate::dtype::{Constant, DType};
use crate::expr::{Builder, Instr};
use crate::graph::{CellId, Input, Op, Recipe, State, ValueId};
use crate::layout::Layout;
use crate::runtime::{Application, BufferId, Definition};

/// The most elements in a short line. Its operands then stay in the second-level cache.
const SHORT_LINE: usize = 4096;
/// So many short writes in a row show a loop. It is about as many as share a launch, so a loop whose
/// statements must be deferred after all loses little by the attempts.
const STREAK: u8 = 32;

/// The backend's number for each operation that it has been offered, by its code and dtypes.
pub(super) type Functions = FxHashMap<[u8; 8], Option<usize>>;

impl Engine {
    /// The value that `recipe` gives, if it could be computed now. One element needs no buffer: it
    /// is a scalar from here on.
    #[inline]
    pub(super) fn compute_at_once(&mut self, recipe: &Recipe, layout: &Layout) -> Option<ValueId> {
        if self.functions.is_none() || !is_short_line(layout) {
            return None;
        }
        let (dtype, length) = (recipe.dtype, layout.size());
        let terms = if let Op::Reduce(reducing) = &recipe.op { reducing.length() } else { length };
        let application = self.application(recipe, terms, false)?;
        if length == 1 {
            let element = self.executor.apply(&application, None)?;
            return Some(
                self.add_held(Recipe::copy(Input::Scalar(element), dtype), layout.clone()),
            );
        }
        let buffer = self.executor.allocate(length * dtype.itemsize()).ok()?;
        self.executor.apply(&application, Some(line(buffer, layout)));
        let id = self.graph.add(dtype, layout.clone(), State::Ready(buffer));
        self.graph[id].streak = STREAK;
        self.graph.set_held(id, true);
        Some(id)
    }

    /// Whether `recipe` could be written into the view `layout` of `target` now, where that lies.
    #[inline]
    pub(super) fn write_at_once(
        &mut self,
        target: ValueId,
        layout: &Layout,
        recipe: &Recipe,
    ) -> bool {
        let Some(buffer) = self.free_buffer(target).filter(|_| is_short_line(layout)) else {
            return false;
        };
        let in_loop = self.graph[target].streak >= STREAK;
        let Some(application) = self.application(recipe, layout.size(), in_loop) else {
            return false;
        };
        self.executor.apply(&application, Some(line(buffer, layout)));
        self.note_overwritten(target);
        true
    }

    /// An element of the cell's contents, if it needs no computing.
    #[inline]
    pub fn read_element(&mut self, cell: CellId, offset: usize, dtype: DType) -> Option<Constant> {
        self.functions.as_ref()?;
        let value = &self.graph[self.cells[cell]];
        match value.pending().map(|pending| (&pending.op, &pending.inputs[..])) {
            None => self.executor.read(value.buffer()?, offset, dtype),
            Some((Op::Copy, [Input::Scalar(fill)])) if [fill.dtype, value.dtype] == [dtype; 2] => {
                Some(*fill)
            }
            Some(_) => None,
        }
    }

    /// Overwrites one, unless something must be computed first.
    #[inline]
    pub fn write_element(&mut self, cell: CellId, offset: usize, element: Constant) -> Option<()> {
        let target = self.cells[cell];
        self.executor.write(self.free_buffer(target)?, offset, element)?;
        self.note_overwritten(target);
        Some(())
    }

    /// The buffer of `target`, if no deferred work would see a change to it.
    #[inline]
    fn free_buffer(&self, target: ValueId) -> Option<BufferId> {
        let value = &self.graph[target];
        value.buffer().filter(|_| self.functions.is_some() && value.readers.is_empty())
    }

    #[inline]
    fn note_overwritten(&mut self, target: ValueId) {
        let value = &mut self.graph[target];
        (value.stamp, value.streak) = (0, value.streak.saturating_add(1));
    }

    /// The streak of `target` after a write into the view `layout` that had to be deferred.
    pub(super) fn streak_after(&self, target: ValueId, layout: &Layout) -> u8 {
        let streak = self.graph[target].streak;
        match self.functions.is_some() && is_short_line(layout) {
            true => streak.checked_sub(STREAK).unwrap_or_else(|| streak + 1),
            false => 0,
        }
    }

    /// Gives the write `id` its streak, and makes it ready if that shows a loop.
    pub(super) fn continue_streak(&mut self, id: ValueId, streak: u8) {
        self.graph[id].streak = streak;
        if streak >= STREAK {
            self.evaluate_early(id, id);
        }
    }

    /// `recipe` over `length` elements, if its inputs are ready and it need not stay deferred.
    fn application(
        &mut self,
        recipe: &Recipe,
        length: usize,
        in_loop: bool,
    ) -> Option<Application> {
        let (mut is_wanted, mut sources) = (in_loop || length == 1, SmallVec::new());
        let mut key = [recipe.dtype as u8; 8];
        let (code, dtypes) = key[1..].split_first_chunk_mut()?;
        if recipe.inputs.len() > dtypes.len() || !(1..=SHORT_LINE).contains(&length) {
            return None;
        }
        for (input, dtype) in recipe.inputs.iter().zip(dtypes) {
            *dtype = dtype_of(input)? as u8;
            sources.push(match input {
                Input::Scalar(value) => Source::Scalar(*value),
                Input::View(edge) if edge.layout.ndim() <= 1 && !edge.is_gathered => {
                    let value = &self.graph[edge.value];
                    is_wanted |= value.streak >= STREAK;
                    Source::Stored(line(value.buffer()?, &edge.layout))
                }
                _ => return None,
            });
        }
        *code = match &recipe.op {
            _ if !is_wanted => return None,
            Op::Reduce(reducing) => {
                let ((op, dtype), [kind, ..]) = (reducing.as_plain_total()?, recipe.op.code());
                [kind, op as u8, dtype as u8, 0]
            }
            op => op.is_basic().then(|| op.code())?,
        };
        let prepare = || self.executor.prepare(definition(recipe)?);
        let function = (*self.functions.as_mut()?.entry(key).or_insert_with(prepare))?;
        Some(Application { function, length, sources })
    }
}

#[inline]
fn is_short_line(layout: &Layout) -> bool {
    matches!(layout.shape[..], [] | [1..=SHORT_LINE])
}

#[inline]
fn line<Buffer>(buffer: Buffer, layout: &Layout) -> Line<Buffer> {
    Line { buffer, offset: layout.offset, stride: layout.strides.first().copied().unwrap_or(0) }
}

#[inline]
fn dtype_of(input: &Input) -> Option<DType> {
    match input {
        Input::Scalar(value) => Some(value.dtype),
        Input::View(edge) => Some(edge.dtype),
        Input::Position { .. } => None,
    }
}

/// The program that a kernel would have for `recipe`, so that the bits are the same.
#[cold]
fn definition(recipe: &Recipe) -> Option<Definition> {
    let mut expr = Builder::default();
    let arguments = expr.arguments(recipe.inputs.iter().filter_map(dtype_of));
    let (result, fold) = match &recipe.op {
        Op::Reduce(reducing) => (reducing.lift(&mut expr, &arguments)[0], Some(reducing.fold())),
        Op::Formula(op, dtype) => {
            let result = expr.call(op.program(*dtype), &arguments)[0];
            (expr.cast(result, recipe.dtype), None)
        }
        op => (op.element(&mut expr, &arguments, recipe.dtype), None),
    };
    let is_cast = expr.dtype(result) == recipe.dtype;
    let (program, _) = expr.finish(vec![result]);
    let has_loop = program.nodes.iter().any(|node| node.instr == Instr::Loop);
    (is_cast && !has_loop).then_some((program, fold))
}
