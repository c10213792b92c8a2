//! The calls in the fixture, and what each must give.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use gpuarray::{Array, Complex, DType, Device, Result, Scalar};
use gpuarray_core::{internal::Native, with_element};
use serde_json::Value;

use crate::fixture::{self, list, text};

/// A 1-D array on the host.
pub struct Column {
    pub dtype: DType,
    bytes: Vec<u8>,
}

pub enum Input {
    Array(&'static Column),
    Scalar(Scalar),
}

pub enum Outcome {
    /// The name of an `ErrorKind`.
    Error(String),
    /// Only the dtype is checked, so nothing is evaluated.
    DType(DType),
    Values(Expected),
}

pub struct Expected {
    pub values: &'static Column,
    pub ulps: f64,
    /// Where sums cancel, an ULP is that of this magnitude if the value's own is smaller.
    pub floors: Vec<f64>,
    /// The elements whose signs C99 leaves open.
    pub unsigned: Vec<usize>,
}

pub struct Case {
    pub op: String,
    pub inputs: Vec<Input>,
    pub options: Value,
    pub outcome: Outcome,
}

static GROUPS: LazyLock<HashMap<String, Vec<Case>>> = LazyLock::new(|| {
    let fixture = fixture::load("elementwise");
    let columns = Vec::leak(list(&fixture["arrays"]).iter().map(Column::parse).collect());
    let parse = |cases| list(cases).iter().map(|case| Case::parse(case, columns)).collect();
    let groups = fixture["groups"].as_object().unwrap();
    groups.iter().map(|(name, cases)| (name.clone(), parse(cases))).collect()
});

/// The cases that `tests/fixtures/elementwise.py` put in the group `name`.
pub fn group(name: &str) -> &'static [Case] {
    &GROUPS[name]
}

pub fn group_names() -> BTreeSet<&'static str> {
    GROUPS.keys().map(String::as_str).collect()
}

fn index(json: &Value) -> Option<usize> {
    json.as_u64().map(|index| index as usize)
}

impl Column {
    fn parse(json: &Value) -> Self {
        let hex = text(&json["hex"]);
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let bytes = (0..hex.len()).step_by(2).map(byte).collect();
        Self { dtype: fixture::dtype(&json["dtype"]), bytes }
    }

    fn elements<T: Native>(&self) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.bytes).into_iter().map(T::from_stored).collect()
    }

    pub fn scalars(&self) -> Vec<Scalar> {
        with_element!(self.dtype, T => self.elements::<T>().into_iter().map(Scalar::from).collect())
    }

    pub fn upload(&self, device: &Device) -> Result<Array> {
        with_element!(self.dtype, T => device.from_slice(&self.elements::<T>()))
    }
}

impl Input {
    fn parse(json: &Value, columns: &'static [Column]) -> Self {
        let float = |key: &str| text(&json[key]).parse().unwrap();
        match json {
            Value::Number(_) => Self::Array(&columns[index(json).unwrap()]),
            Value::Bool(value) => Self::Scalar(Scalar::Bool(*value)),
            _ if json["int"].is_string() => {
                Self::Scalar(Scalar::Int(text(&json["int"]).parse().unwrap()))
            }
            _ if json["float"].is_string() => Self::Scalar(Scalar::Float(float("float"))),
            _ => Self::Scalar(Scalar::Complex(Complex::new(float("re"), float("im")))),
        }
    }
}

impl Case {
    fn parse(json: &Value, columns: &'static [Column]) -> Self {
        let column = |key: &str| index(&json[key]).map(|index| &columns[index]);
        let outcome = if let Some(kind) = json["error"].as_str() {
            Outcome::Error(kind.to_owned())
        } else if let Some(values) = column("values") {
            let unsigned = json["unsigned"].as_array().into_iter().flatten();
            Outcome::Values(Expected {
                values,
                ulps: json["ulps"].as_f64().unwrap_or(0.0),
                floors: column("floors").map(Column::elements).unwrap_or_default(),
                unsigned: unsigned.filter_map(index).collect(),
            })
        } else {
            Outcome::DType(fixture::dtype(&json["dtype"]))
        };
        let inputs = list(&json["operands"]).iter().map(|input| Input::parse(input, columns));
        let (op, options) = (text(&json["op"]).to_owned(), json["options"].clone());
        Self { op, inputs: inputs.collect(), options, outcome }
    }

    /// The name of the function, and which of its results this is for.
    pub fn row(&self) -> (&str, usize) {
        self.op.split_once('.').map_or((&self.op, 0), |(name, at)| (name, at.parse().unwrap()))
    }

    /// The call with its operands' dtypes, or with their values at one `element`.
    pub fn describe(&self, element: Option<usize>) -> String {
        let describe = |input: &Input| match (input, element) {
            (Input::Array(column), None) => column.dtype.to_string(),
            (Input::Array(column), Some(element)) => show(column.scalars()[element]),
            (Input::Scalar(scalar), _) => show(*scalar),
        };
        format!("{}({})", self.op, self.inputs.iter().map(describe).collect::<Vec<_>>().join(", "))
    }
}

/// Unlike `Display`, shows every zero's sign.
pub fn show(scalar: Scalar) -> String {
    match scalar {
        Scalar::Complex(z) => format!("complex({:?}, {:?})", z.re, z.im),
        other => other.to_string(),
    }
}
