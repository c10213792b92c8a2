//! Matrix products: their shapes and dtypes, and the choice of who computes them.

use smallvec::smallvec;

use crate::array::{Arg, Array, Call, defer_primitive};
use crate::backend::{ProductOffer, Question};
use crate::dtype::DType;
use crate::error::{During, Result, bail, error};
use crate::expr::{BinaryOp, Builder, Regs};
use crate::graph::{Expansion, Fusing, Op, Primitive, Prologue};
use crate::kernels::suits_direct_product;
use crate::layout::{Dims, Layout, MAX_AXES, Order, Tuple, broadcast_shapes, checked_size};
use crate::task::{Matmul, Precision, Task};

/// Up to this many terms, a thread sums a matrix-vector product's row faster than a reduction does.
const FEW_TERMS: usize = 4;
/// So few outputs, each of at least `MANY_TERMS` terms, have too little to share for tiles to pay.
const FEW_OUTPUTS: usize = 16;
const MANY_TERMS: usize = 64;
/// With so few outputs and so many terms, the tiled reduction is twice as fast as cuBLAS in f32.
const ONE_TILE: usize = 1024;
const DEEP: usize = 1 << 16;
/// The elements of a matrix beside which a launch on the CPU costs little.
const LARGE_MATRIX: usize = 1 << 17;

/// # Products
impl Array {
    /// The matrix product, like `numpy.matmul` and Python's `@`.
    ///
    /// The last two axes hold the matrices, and the others broadcast. A vector counts as one row
    /// on the left and as one column on the right, and the result lacks that axis. The result is
    /// in C order, and its dtype is the operands' [`result_type`](crate::result_type). Integers
    /// wrap, and f16 and bf16 are summed in f32 and rounded once.
    ///
    /// # Errors
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if an operand is 0-d, the inner extents
    /// differ, or the batch axes do not broadcast.
    ///
    /// ```
    /// let cpu = gpuarray::device("cpu")?;
    /// let a = cpu.from_slice(&[1, 2, 3, 4])?.reshape((2, 2))?;
    /// assert_eq!(a.matmul(&a.transpose())?.to_vec::<i32>()?, [5, 11, 11, 25]);
    /// assert_eq!(a.matmul(&cpu.from_slice(&[1.0, 0.5])?)?.to_vec::<f64>()?, [2.0, 5.0]);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    #[doc(alias("mm", "general_mat_mul"))]
    pub fn matmul(&self, other: &Array) -> Result<Array> {
        self.matmul_with(other, Precision::Full)
    }

    /// [`matmul`](Self::matmul), with leave to trade accuracy for speed.
    ///
    /// ```
    /// use gpuarray::{DType, Precision};
    /// let a = gpuarray::device("cpu")?.ones((64, 64), DType::F32)?;
    /// assert_eq!(a.matmul_with(&a, Precision::Tf32)?.max(..)?.item::<f32>()?, 64.0);
    /// # Ok::<(), gpuarray::Error>(())
    /// ```
    pub fn matmul_with(&self, other: &Array, precision: Precision) -> Result<Array> {
        matmul(self, other, precision).during("matmul")
    }
}

fn matmul(a: &Array, b: &Array, precision: Precision) -> Result<Array> {
    b.check_on(a.device())?;
    let shapes = || format!("shapes {} and {}", Tuple(a.shape()), Tuple(b.shape()));
    if a.ndim() == 0 || b.ndim() == 0 {
        bail!(Shape, "{} include a 0-d array; scale by it with `*`", shapes());
    }
    if a.ndim() == 1 && a.size() > 0 && a.shape() == b.shape() {
        return sum_of_products(a, b, a.promoted(b.dtype()));
    }
    let left = if a.ndim() == 1 { a.expand_dims(0)? } else { a.view() };
    let right = if b.ndim() == 1 { b.expand_dims(1)? } else { b.view() };
    let ((left_batch, [rows, depth]), (right_batch, [inner, columns])) =
        (split(left.shape()), split(right.shape()));
    if depth != inner {
        bail!(Shape, "{} differ in the inner extent, {depth} against {inner}", shapes());
    }
    let mut shape = broadcast_shapes(left_batch, right_batch).map_err(|_| {
        let (left, right) = (Tuple(left_batch), Tuple(right_batch));
        error!(Shape, "{} have batch axes {left} and {right}, which do not broadcast", shapes())
    })?;
    let m = shape.len();
    shape.extend([rows, columns]);

    let dtype = a.promoted(b.dtype());
    let product = match checked_size(&shape, dtype)? == 0 || depth == 0 {
        true => a.device().zeros(&shape[..], dtype)?,
        false => Product { shape, depth, dtype, for_library: None }.of(&left, &right, precision)?,
    };
    let stays = |&axis: &usize| axis < m || [a, b][axis - m].ndim() > 1;
    Ok(product.with_layout(product.layout().permuted((0..m + 2).filter(stays))))
}

/// Along the last axis, as a fused reduction.
fn sum_of_products(a: &Array, b: &Array, dtype: DType) -> Result<Array> {
    let wide = dtype.widened();
    let factors = [Arg::Array(a), Arg::Array(b)];
    let terms = Call::new(Op::Binary(BinaryOp::Multiply, wide), factors, wide).defer()?;
    let sums = terms.sum_as(-1, wide)?;
    drop(terms);
    sums.into_dtype(dtype)
}

/// The batch axes of a stack of matrices, and the other two.
fn split(shape: &[usize]) -> (&[usize], [usize; 2]) {
    let (batch, matrix) = shape.split_last_chunk().expect("a stack has two axes or more");
    (batch, *matrix)
}

/// The product of two stacks of matrices, neither of which is empty.
#[derive(Hash)]
struct Product {
    shape: Dims,
    depth: usize,
    dtype: DType,
    for_library: Option<Precision>,
}

impl Product {
    fn of(self, left: &Array, right: &Array, precision: Precision) -> Result<Array> {
        let (device, dtype) = (left.device(), self.dtype);
        let stacks = [self.broadcast(left)?, self.broadcast(right)?];
        let extents @ [rows, columns, depth] = self.folded_extents(&stacks);
        // A reduction can go straight into a write, and share its launch with other writes.
        let is_tiny = self.shape.iter().product::<usize>() <= FEW_OUTPUTS;
        let shares_little = rows.min(columns) == 1
            && (depth > FEW_TERMS || is_tiny || !device.info().compiles_kernels())
            || rows * columns <= FEW_OUTPUTS && depth >= MANY_TERMS;
        let is_deep = rows.min(columns) >= 4 && rows * columns <= ONE_TILE && depth >= DEEP;
        let suits_tiled_sum = is_deep && dtype == DType::F32 && device.info().is_gpu;
        if (shares_little && !self.suits_host_loops(&stacks) || suits_tiled_sum)
            && self.shape.len() < MAX_AXES
        {
            return self.by_reduction(&stacks);
        }
        let is_thin = suits_direct_product(extents);
        let offered = |&dtype: &DType| {
            device.ask_libraries(Question::TakesProduct(ProductOffer {
                dtype,
                rows,
                columns,
                is_thin,
            }))
        };
        match [dtype, dtype.widened()].into_iter().find(offered) {
            Some(taken) => {
                let [left, right] =
                    [left, right].map(|stack| self.broadcast(&plain(stack, taken)?));
                let product = Self { dtype: taken, for_library: Some(precision), ..self };
                let product = product.defer(&[left?, right?], Fusing::Plain)?;
                if taken == dtype { Ok(product) } else { product.cast(dtype) }
            }
            None => self.defer(&stacks, Fusing::Cheap),
        }
    }

    /// `stack` with the product's batch axes.
    fn broadcast(&self, stack: &Array) -> Result<Array> {
        let shape = split(&self.shape).0.iter().copied().chain(split(stack.shape()).1);
        stack.broadcast_to(&shape.collect::<Dims>()[..])
    }

    /// The rows, columns and terms, where a stack times one matrix counts as one product.
    fn folded_extents(&self, stacks: &[Array; 2]) -> [usize; 3] {
        let (batch, [mut rows, mut columns]) = split(&self.shape);
        for (axis, extent) in batch.iter().enumerate() {
            match stacks.each_ref().map(|stack| stack.strides()[axis]) {
                [_, 0] => rows *= extent,
                [0, _] => columns *= extent,
                _ => {}
            }
        }
        [rows, columns, self.depth]
    }

    /// Whether it is a large, stored matrix times a vector, for which the CPU has loops that beat fusion.
    fn suits_host_loops(&self, [left, right]: &[Array; 2]) -> bool {
        let &[rows, columns] = &self.shape[..] else { return false };
        let (matrix, summed) = if columns == 1 { (left, 1) } else { (right, 0) };
        !matrix.device().info().compiles_kernels()
            && rows.min(columns) == 1
            && rows * columns > FEW_OUTPUTS
            // A few long lines are only added up, which fuses well.
            && (self.depth > FEW_OUTPUTS || self.depth > 1 && matrix.strides()[summed] == 1)
            && matrix.size() >= LARGE_MATRIX
            && matches!(
                (self.dtype, matrix.dtype()),
                (DType::F32, DType::F32) | (DType::F64, DType::F64)
            )
            && matrix.strides().contains(&1)
            && !matrix.needs_computing()
    }

    /// Multiplies and sums in one fused reduction, which reads at the speed of memory.
    fn by_reduction(&self, [left, right]: &[Array; 2]) -> Result<Array> {
        let (rows, columns) = (left.expand_dims(-2)?, right.swapaxes(-1, -2)?.expand_dims(-3)?);
        sum_of_products(&rows, &columns, self.dtype)?.try_contiguous(Order::C)
    }

    fn defer(self, [left, right]: &[Array; 2], fusing: Fusing) -> Result<Array> {
        let (layout, dtype) = (Layout::contiguous(&self.shape, Order::C), self.dtype);
        defer_primitive(self, &[left, right], fusing, layout, dtype)
    }

    /// Integers are summed unsigned, where C lets them wrap. Bools count their true terms.
    fn sum_dtype(&self) -> DType {
        match self.dtype {
            DType::Bool if self.depth > u32::MAX as usize => DType::U64,
            dtype if dtype.is_inexact() => dtype.widened(),
            dtype => DType::unsigned_of_size(dtype.itemsize().max(4)),
        }
    }
}

impl Primitive for Product {
    fn name(&self) -> &'static str {
        "matmul"
    }

    fn results(&self, epilogue: &mut Builder) -> Regs {
        smallvec![epilogue.arguments([self.sum_dtype()].into_iter())[0]]
    }

    fn expand(&self, into: &mut Expansion) {
        let [left, right] = [(); 2].map(|()| {
            let Prologue { mut stage, values } = into.prologue();
            let promoted = stage.expr.cast(values[0], self.dtype);
            let term = stage.expr.cast(promoted, self.sum_dtype());
            stage.finish(vec![term])
        });
        let stages = [left, right, into.epilogue()];
        into.tasks.push(Task::Matmul(Matmul::new(
            (&self.shape, self.depth),
            stages,
            self.for_library,
        )));
    }
}

/// `stack` as a library takes it: in `dtype`, and with strides that it can read. A matrix that a
/// batch axis repeats comes just once, so that it is not copied many times.
fn plain(stack: &Array, dtype: DType) -> Result<Array> {
    let (batch, extents) = split(stack.shape());
    let repeating = (0..batch.len()).filter(|&axis| stack.strides()[axis] == 0);
    let layout = repeating.fold(stack.layout().clone(), |layout, axis| layout.narrowed(axis, 0, 1));
    let mut stack = stack.with_layout(layout);
    if stack.dtype() != dtype {
        stack = stack.cast(dtype)?;
    }
    let is_taken = stack.device().ask_libraries(Question::ReadsMatrices(extents, stack.strides()));
    if is_taken { Ok(stack) } else { stack.try_copy(Order::C) }
}
