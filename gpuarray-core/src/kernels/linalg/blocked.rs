//! Recursive blocked factorisations. Teams take the narrow panels, and matrix products do the rest.

use std::ops::Range;

use super::launches;
use super::teams::Teams;
use crate::dtype::DType;
use crate::expr::{BinaryOp, UnaryOp};
use crate::kernels::Plan;
use crate::task::{
    Linalg, Map, Matmul, Operand, Routine, Slot, Stack, StageBuilder, Task, rows_below_diagonal,
};

/// The widths of a panel, of which the first whose triangle fits local memory is taken.
const PANELS: [usize; 5] = [32, 16, 8, 4, 2];
/// So many reflectors at most are applied as one block.
const MOST_REFLECTORS: usize = 128;

const READ: (bool, bool) = (true, false);
const WRITTEN: (bool, bool) = (false, true);
const UPDATED: (bool, bool) = (true, true);

pub(super) struct Blocked<'p> {
    plan: &'p mut Plan,
    width: usize,
    /// For a panel's triangle. All panels share it, and so a kernel.
    teams: Teams,
}

impl<'p> Blocked<'p> {
    pub fn new(dtype: DType, plan: &'p mut Plan) -> Self {
        let of = |width, limits| {
            Some((width, Teams::in_local((Routine::Solve, dtype), [width; 3], true, limits)?))
        };
        // Where none fits, the smallest is refused later.
        let roomy = crate::kernels::Limits { local_memory: usize::MAX, ..plan.limits };
        let fitting = PANELS.into_iter().find_map(|width| of(width, &plan.limits));
        let (width, teams) = fitting.or_else(|| of(1, &roomy)).expect("there is room");
        Self { plan, width, teams }
    }

    /// The width of the first of two parts, or `None` for one panel.
    fn split(&self, width: usize) -> Option<usize> {
        (width > self.width).then(|| (width / 2).next_multiple_of(self.width))
    }

    /// Factorises these `columns` of `a`, from their diagonal down, and exchanges whole rows.
    pub fn lu(&mut self, a: &Stack, pivots: &Stack, columns: Range<usize>) {
        let (Range { start, end }, n) = (columns.clone(), a.extents()[0]);
        let Some(middle) = self.split(end - start).map(|width| start + width) else {
            let [panel, own] = [a.block(start..n, start..end), pivots.block(start..end, 0..1)];
            let task =
                in_place(Routine::Lu, [Some((&panel, UPDATED)), None, Some((&own, WRITTEN)), None]);
            let (teams, limits) = (Teams::in_global(&task, &self.plan.limits), self.plan.limits);
            self.plan.launches.push(launches::panel(&task, &teams, start));
            return self.plan.launches.extend(launches::exchange_rows(
                (a, true),
                (pivots, columns),
                &limits,
            ));
        };
        self.lu(a, pivots, start..middle);
        let beside = a.block(start..middle, middle..end);
        self.substitute(&a.block(start..middle, start..middle), (false, true), &beside);
        self.multiply(
            [&a.block(middle..n, start..middle), &beside],
            &a.block(middle..n, middle..end),
            true,
        );
        self.lu(a, pivots, middle..end);
    }

    pub fn solve(&mut self, [a, b, pivots, status]: [&Stack; 4]) {
        let (all, limits) = (0..a.extents()[0], self.plan.limits);
        self.lu(a, pivots, all.clone());
        self.plan.launches.extend(launches::exchange_rows((b, false), (pivots, all), &limits));
        self.substitute(a, (false, true), b);
        self.substitute(a, (true, false), b);

        self.map(status, |stage| {
            let zero = stage.expr.constant(0, DType::I32);
            stage.write(status.operand.clone(), zero);
        });
        let diagonal = a.diagonal();
        self.map(&diagonal, |stage| {
            let (pivot, zero) = (diagonal.read(stage), stage.expr.constant(0, a.operand.dtype));
            let (is_zero, one) = (
                stage.expr.binary(BinaryOp::Equal, pivot, zero),
                stage.expr.constant(1, DType::I32),
            );
            let mut matrix = Operand { buffer: None, dtype: DType::I64, ..status.operand.clone() };
            matrix.strides[status.shape.len() - 2] = 0;
            let matrix = stage.read(matrix);
            stage.scatter(&status.operand, is_zero, matrix, one);
        });
    }

    /// Replaces `b` by the solution for a triangle of `a`.
    pub fn substitute(&mut self, a: &Stack, kind @ (is_upper, is_unit): (bool, bool), b: &Stack) {
        let [n, right] = b.extents();
        let Some(middle) = self.split(n) else {
            let routine = Routine::Triangular { is_upper, is_unit };
            let task = in_place(routine, [Some((a, READ)), Some((b, UPDATED)), None, None]);
            return self.plan.launches.push(launches::resident(&task, &self.teams));
        };
        let (first, second) =
            if is_upper { (middle..n, 0..middle) } else { (0..middle, middle..n) };
        let [known, rest] = [&first, &second].map(|rows| b.block(rows.clone(), 0..right));
        self.substitute(&a.block(first.clone(), first.clone()), kind, &known);
        self.multiply([&a.block(second.clone(), first), &known], &rest, true);
        self.substitute(&a.block(second.clone(), second), kind, &rest);
    }

    /// Factorises the square at the top of `a`, and solves for the rows below it. Each panel sets
    /// `status`, and a failure carries on into the last.
    pub fn cholesky(&mut self, a: &Stack, status: &Stack) {
        let [rows, columns] = a.extents();
        let Some(middle) = self.split(columns) else {
            let square = a.block(0..columns, 0..columns);
            let task = in_place(
                Routine::Cholesky,
                [Some((&square, UPDATED)), None, None, Some((status, WRITTEN))],
            );
            self.plan.launches.push(launches::resident(&task, &self.teams));
            if rows > columns {
                let below = a.block(columns..rows, 0..columns).transposed();
                self.substitute(&square.conjugate(), (false, false), &below);
            }
            return;
        };
        self.cholesky(&a.block(0..rows, 0..middle), status);
        let (below, rest) =
            (a.block(middle..rows, 0..middle), a.block(middle..rows, middle..columns));
        self.multiply([&below, &adjoint(&a.block(middle..columns, 0..middle))], &rest, true);
        self.cholesky(&rest, status);
    }

    /// The blocks of reflectors and of columns that a QR factorisation takes in turn, and those of
    /// the rest of the matrix. `None` for one panel.
    fn split_reflectors(&self, a: &Stack, tau: &Stack) -> Option<([Stack; 3], Option<[Stack; 2]>)> {
        let ([rows, columns], count) = (a.extents(), tau.extents()[0]);
        let half = self.split(count).map(|half| half.min(MOST_REFLECTORS));
        let width = half.or((columns > count.max(self.width)).then_some(count))?;
        let first = [
            a.block(0..rows, 0..width),
            tau.block(0..width, 0..1),
            a.block(0..rows, width..columns),
        ];
        let rest =
            half.map(|_| [a.block(width..rows, width..columns), tau.block(width..count, 0..1)]);
        Some((first, rest))
    }

    pub fn qr(&mut self, a: &Stack, tau: &Stack) {
        let Some(([left, first, right], rest)) = self.split_reflectors(a, tau) else {
            return self.panel(Routine::Qr, a, (tau, WRITTEN));
        };
        self.qr(&left, &first);
        self.briefly(|this| {
            let vectors = this.temporary(&left, left.extents());
            this.map(&left, |stage| {
                let (below, element) = (rows_below_diagonal(stage, &left.shape), left.read(stage));
                let zero = stage.expr.constant(0, DType::I64);
                let [is_below, is_on] = [BinaryOp::Greater, BinaryOp::Equal]
                    .map(|op| stage.expr.binary(op, below, zero));
                let identity = stage.expr.cast(is_on, left.operand.dtype);
                let element = stage.expr.select(is_below, element, identity);
                stage.write(vectors.operand.clone(), element);
            });
            this.reflect(&vectors, (&first, true), &right);
        });
        rest.inspect(|[a, tau]| self.qr(a, tau));
    }

    pub fn form_q(&mut self, a: &Stack, tau: &Stack) {
        let Some(([left, first, right], rest)) = self.split_reflectors(a, tau) else {
            return self.panel(Routine::FormQ, a, (tau, READ));
        };
        rest.inspect(|[a, tau]| self.form_q(a, tau));
        self.briefly(|this| this.reflect(&left, (&first, false), &right));
        self.form_q(&left, &first);
    }

    fn panel(&mut self, routine: Routine, a: &Stack, tau: (&Stack, (bool, bool))) {
        let task = in_place(routine, [Some((a, UPDATED)), None, Some(tau), None]);
        self.plan
            .launches
            .push(launches::resident(&task, &Teams::in_global(&task, &self.plan.limits)));
    }

    /// Multiplies `c` by the product of the reflectors `v`, or by its adjoint. That product is
    /// `1 - V inv(G) V^H`, where G is the upper triangle of `V^H V` with `1 / tau` on its diagonal.
    fn reflect(&mut self, v: &Stack, (tau, is_adjoint): (&Stack, bool), c: &Stack) {
        let [gram, sums] = [v, c].map(|right| {
            let product = self.temporary(v, [v.extents()[1], right.extents()[1]]);
            self.multiply([&adjoint(v), right], &product, false);
            product
        });
        self.map(tau, |stage| {
            let (dtype, tau) = (tau.operand.dtype, tau.read(stage));
            let [zero, infinity] =
                [0.0, f64::INFINITY].map(|value| stage.expr.constant(value, dtype));
            let is_zero = stage.expr.binary(BinaryOp::Equal, tau, zero);
            let reciprocal = stage.expr.unary(UnaryOp::Reciprocal, tau);
            let element = stage.expr.select(is_zero, infinity, reciprocal);
            stage.write(gram.diagonal().operand, element);
        });
        self.substitute(
            &if is_adjoint { adjoint(&gram) } else { gram },
            (!is_adjoint, false),
            &sums,
        );
        self.multiply([v, &sums], c, true);
    }

    /// Stores a product in `c`, or `subtracts` it from `c`.
    fn multiply(&mut self, [left, right]: [&Stack; 2], c: &Stack, subtracts: bool) {
        let mut store = StageBuilder::default();
        let mut element = store.expr.arguments([c.operand.dtype].into_iter())[0];
        if subtracts {
            let old = c.read(&mut store);
            element = store.expr.binary(BinaryOp::Subtract, old, element);
        }
        store.write(c.operand.clone(), element);
        let stages = [left.load(), right.load(), store.finish(Vec::new())];
        let task = Task::Matmul(Matmul::new((&c.shape, left.extents()[1]), stages, None));
        self.plan.briefly(|plan| plan.add(&task));
    }

    /// Runs a stage for each element of `stack`.
    fn map(&mut self, stack: &Stack, build: impl FnOnce(&mut StageBuilder)) {
        let mut stage = StageBuilder::default();
        build(&mut stage);
        self.plan.add(&Task::Map(Map::new(&stack.shape, stage.finish(Vec::new()))));
    }

    /// A matrix of these `extents` for each one of `like`.
    fn temporary(&mut self, like: &Stack, extents: [usize; 2]) -> Stack {
        let mut shape = like.shape.clone();
        *shape.last_chunk_mut().expect("it has rows and columns") = extents;
        Stack::dense(like.operand.dtype, &shape, |bytes| self.plan.temporary(bytes))
    }

    fn briefly(&mut self, add: impl FnOnce(&mut Blocked)) {
        let (width, teams) = (self.width, self.teams);
        self.plan.briefly(|plan| add(&mut Blocked { plan, width, teams }));
    }
}

fn adjoint(stack: &Stack) -> Stack {
    stack.transposed().conjugate()
}

/// A panel's task. Each stack comes with whether it is read, and whether it is written.
fn in_place(routine: Routine, stacks: [Option<(&Stack, (bool, bool))>; 4]) -> Linalg {
    let slots = stacks.map(|stack| stack.map(|(stack, uses)| Slot::at(stack, uses)));
    Linalg { routine, slots, is_in_place: true, is_for_library: false }
}
