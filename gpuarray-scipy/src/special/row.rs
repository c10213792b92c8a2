//! Calls a row of the table: picks the dtype, broadcasts, and defers the formula.

use std::sync::OnceLock;

use gpuarray_core::internal::{During, Formula, Function};
use gpuarray_core::{Array, Casting, DType, Kind, Operand, Result, Scalar};

/// An [`Array`], a reference to one, or a number. A number has no say in the result's dtype.
#[derive(Debug)]
pub struct Argument(Value);

#[derive(Debug)]
enum Value {
    Array(Array),
    Number(Scalar),
}

impl From<Array> for Argument {
    fn from(array: Array) -> Self {
        Self(Value::Array(array))
    }
}

impl From<&Array> for Argument {
    fn from(array: &Array) -> Self {
        array.view().into()
    }
}

macro_rules! from_numbers {
    ($($type:ty)*) => {$(
        impl From<$type> for Argument {
            fn from(number: $type) -> Self {
                Self(Value::Number(number.into()))
            }
        }
    )*};
}
from_numbers!(i32 i64 u32 u64 usize f32 f64 Scalar);

impl Argument {
    fn array(&self) -> Option<&Array> {
        if let Value::Array(array) = &self.0 { Some(array) } else { None }
    }
}

/// Which arrays give f32, as in SciPy. All others give f64.
#[derive(Clone, Copy)]
pub(super) enum Single {
    /// Only those of f32.
    Only,
    /// All whose values f32 holds.
    AndNarrower,
}

/// An elementwise function.
#[doc(hidden)]
pub struct Row {
    pub name: &'static str,
    pub(super) operands: usize,
    pub(super) single: Single,
    pub(super) formula: for<'b> fn(&[Formula<'b>]) -> Formula<'b>,
    /// For f32 and f64.
    pub(super) functions: [OnceLock<Function>; 2],
}

impl Row {
    /// The dtype to which a call casts the arguments, which is also its result's.
    pub fn dtype_for(&self, arguments: &[Argument]) -> Result<DType> {
        let (name, arrays) = (self.name, || arguments.iter().filter_map(Argument::array));
        if arguments.len() != self.operands {
            bail!(Value, "{name}: takes {} operands, not {}", self.operands, arguments.len());
        }
        let Some(first) = arrays().next() else {
            bail!(Value, "{name}: no operand is an array; make one with `Device::full`");
        };
        let is_complex = |argument: &Argument| match &argument.0 {
            Value::Array(array) => array.dtype().kind() == Kind::Complex,
            Value::Number(number) => matches!(number, Scalar::Complex(_)),
        };
        if arguments.iter().any(is_complex) {
            bail!(DType, "{name}: takes only real numbers; for complex ones, use the host");
        }
        let is_single = arrays().map(Array::dtype).all(|dtype| match self.single {
            Single::Only => dtype == DType::F32,
            Single::AndNarrower => dtype.can_cast(DType::F32, Casting::Safe),
        });
        Ok(if is_single { DType::F32 } else { first.device().info().inferred(DType::F64) })
    }

    pub fn call(&self, arguments: &[Argument]) -> Result<Array> {
        let dtype = self.dtype_for(arguments)?;
        self.defer(dtype, arguments).during(self.name)
    }

    fn defer(&self, dtype: DType, arguments: &[Argument]) -> Result<Array> {
        let function = self.functions[usize::from(dtype == DType::F64)].get_or_init(|| {
            let dtypes = vec![dtype; self.operands];
            Function::new(&dtypes, &[], |scope| vec![(self.formula)(&scope.arguments)])
        });
        let arrays: Vec<_> = arguments.iter().filter_map(Argument::array).collect();
        let shape = broadcast_shape(&arrays)?;
        // A function's result is in C order, so operands in Fortran order go in transposed.
        let matrices = || arrays.iter().filter(|it| it.ndim() > 1).map(|it| it.flags());
        let is_turned =
            matrices().all(|it| it.is_f_contiguous()) && !matrices().all(|it| it.is_c_contiguous());
        let operand = |argument| match argument {
            &Argument(Value::Number(number)) => Ok(Operand::from(number)),
            Argument(Value::Array(array)) if !is_turned => Ok(array.into()),
            Argument(Value::Array(array)) => Ok(array.broadcast_to(&shape[..])?.transpose().into()),
        };
        let operands = arguments.iter().map(operand).collect::<Result<Vec<_>>>()?;
        let extents = if is_turned { shape.iter().rev().copied().collect() } else { shape.clone() };
        let result = function.apply((arrays[0].device(), &extents), &operands, &[])?.remove(0);
        Ok(if is_turned { result.transpose() } else { result })
    }
}

fn broadcast_shape(arrays: &[&Array]) -> Result<Vec<usize>> {
    let mut shape = vec![1; arrays.iter().map(|array| array.ndim()).max().unwrap_or(0)];
    for array in arrays {
        for (extent, &own) in shape.iter_mut().rev().zip(array.shape().iter().rev()) {
            if *extent == 1 {
                *extent = own;
            } else if own != 1 && own != *extent {
                let shapes: Vec<_> = arrays.iter().map(|it| format!("{:?}", it.shape())).collect();
                bail!(
                    Shape,
                    "shapes {} do not broadcast; make the sizes equal, or add a size-1 axis",
                    shapes.join(" and ")
                );
            }
        }
    }
    Ok(shape)
}
