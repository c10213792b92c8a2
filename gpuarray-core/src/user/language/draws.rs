//! Random draws.
//!
//! A draw's bits depend on the call's key, the element's position, and how many draws the element
//! has made. That count is a value like any other, so it follows branches, loops and functions.

use super::arithmetic::{balance, convert, promote};
use super::syntax::Expression;
use super::{Binding, Fault, Kind, Lowering, Need, Parsed, fault};
use crate::dtype::DType;
use crate::error::ErrorKind;
use crate::expr::Formula;
use crate::ops::random::inline::{Distribution, Drawn, Stream};

impl<'b> Lowering<'b> {
    /// Brings the generator that is parameter `number` into scope.
    pub fn bind_generator(&mut self, name: &'b str, number: usize) {
        let kind = Kind::Generator { number, count: self.new_cell(self.zero(DType::U64)) };
        self.bind(Binding::of_kind(name, DType::U64, kind, false));
    }

    /// The generator that `expression` names.
    pub(super) fn generator(&self, expression: &Expression) -> Option<Binding<'b>> {
        let binding = self.bindings[self.find(expression.name()?)?];
        matches!(binding.kind, Kind::Generator { .. }).then_some(binding)
    }

    /// Translates a call if it is a draw.
    pub(super) fn draw(
        &mut self,
        name: &str,
        arguments: &[Expression<'b>],
        at: usize,
    ) -> Parsed<Option<Formula<'b>>> {
        let generator = arguments.first().and_then(|first| self.generator(first));
        let Some(Kind::Generator { number, count }) = generator.map(|binding| binding.kind) else {
            return Ok(None);
        };
        let values = arguments[1..].iter().map(|value| promote(self.expression(value)?, value.at));
        let values = values.collect::<Parsed<Vec<_>>>()?;
        let stream = Stream {
            key: self.need(Need::Key(number), DType::U64),
            position: self.need(Need::FlatIndex, DType::I64).cast(DType::U64),
            draws: self.cells[count],
        };
        let Drawn { value, draws, demands } = match name {
            "integers" => integers(stream, &values, at)?,
            _ => sample(stream, name, &values, at)?,
        };
        for (holds, demand) in demands {
            let message = format!("in this draw of `{name}`, {demand}");
            self.check(holds, ErrorKind::Value, Fault { at, message });
        }
        self.cells[count] = self.choose(self.active, stream.draws + draws, stream.draws);
        Ok(Some(value))
    }
}

pub(super) fn is_draw(name: &str) -> bool {
    name == "integers" || Distribution::named(name).is_some()
}

fn integers<'b>(stream: Stream<'b>, bounds: &[Formula<'b>], at: usize) -> Parsed<Drawn<'b>> {
    let [low, high] = match *bounds {
        [high] => [high.constant(0, high.dtype()), high],
        [low, high] => balance([low, high], at)?,
        _ => fault!(at, "`integers` takes a generator and (high) or (low, high)"),
    };
    if !low.dtype().is_integer() {
        fault!(at, "the bounds of `integers` must be integers");
    }
    Ok(stream.integer(low, high))
}

/// It computes in `float`, unless a parameter has double precision.
fn sample<'b>(
    stream: Stream<'b>,
    name: &str,
    given: &[Formula<'b>],
    at: usize,
) -> Parsed<Drawn<'b>> {
    let Some(distribution) = Distribution::named(name) else {
        fault!(at, "there is no distribution `{name}`")
    };
    let standard: &[i32] = match name {
        "uniform" | "normal" => &[0, 1],
        "exponential" => &[1],
        _ => &[],
    };
    let standard: Vec<_> = standard.iter().map(|&n| stream.key.constant(n, DType::I32)).collect();
    let given = if given.is_empty() { &standard[..] } else { given };
    let inexact = given.iter().map(|value| value.dtype()).filter(|dtype| dtype.is_inexact());
    let dtype = inexact.fold(DType::F32, DType::promote);
    let parameters = distribution.parameters(dtype);
    if given.len() != parameters.len() {
        let names: Vec<_> = parameters.iter().map(|parameter| parameter.0).collect();
        fault!(at, "`{name}` takes a generator and ({})", names.join(", "));
    }
    let converted = given.iter().zip(parameters).map(|(&value, (parameter, dtype))| {
        if dtype.is_integer() && !value.dtype().is_integer() {
            fault!(at, "`{name}` takes an integer for {parameter}");
        }
        convert(value, dtype, at)
    });
    Ok(distribution.draw(stream, dtype, &converted.collect::<Parsed<Vec<_>>>()?))
}
