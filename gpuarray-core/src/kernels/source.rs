//! Assembles a kernel's source: its parameters, the functions that it calls, and its template.

use std::fmt::Write;

use super::expression::{constant, name, statements};
use super::launch::{FIRST_GROUP, Key, Named};
use super::library::{c_type, definitions_for};
use super::raw::VOCABULARY;
use super::stage::{Pointer, tuple_type};
use crate::dtype::DType;
use crate::expr::{Fold, FoldKind, Instr, Program, Scaled};
use crate::task::{Stepping, Variant};

impl Key {
    /// The name of the kernel within `source`.
    pub fn entry(&self) -> &'static str {
        self.template.name
    }

    /// Whether the source holds a user's C, which may use all of CLUDA.
    pub fn is_raw(&self) -> bool {
        self.raw.is_some()
    }

    /// The programs of its stages.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        let of_variants = self.variants.iter().flat_map(Variant::programs);
        self.stages.iter().map(|stage| &*stage.program).chain(of_variants)
    }

    /// CLUDA source. With `words_in_buffer`, the last parameter points to the words instead of
    /// holding them, for launches that exceed the device's room for arguments.
    pub fn source(&self, words_in_buffer: bool) -> String {
        let mut body = self.tuple_types();
        body.extend(self.folds().map(|(suffix, fold)| fold_functions(fold, &suffix)));
        body.extend(self.fold.iter().zip(&self.stepping).map(stepping_functions));
        body.extend(self.stages.iter().map(|stage| stage.source()));
        match &self.wiring {
            Some(wiring) => body += &wiring.kernel(),
            None if self.variants.is_empty() => body += self.template.text,
            None => body += &self.batch_source(words_in_buffer),
        }

        let mut text = format!("\n#define THREADS {}\n", self.threads);
        let index_bits = ("GA_INDEX_BITS", if self.wide { 64 } else { 32 });
        for (name, value) in self.defines.iter().chain([&index_bits]) {
            let _ = writeln!(text, "#define {name} {value}");
        }
        for (name, dtype) in &self.types {
            let _ = writeln!(text, "typedef {} {name};", c_type(*dtype));
        }
        if self.variants.is_empty() {
            text += &self.parameters(words_in_buffer);
        }
        text += include_str!("c/index.c");
        if self.named.contains(&Named::Number(FIRST_GROUP)) {
            text += include_str!("c/slice.c");
        }
        let (raw, also_called) = self.raw.as_deref().map_or(("", ""), |raw| (raw, VOCABULARY));
        format!("{text}\n{}\n{body}{raw}", definitions_for(&format!("{body}{also_called}")))
    }

    fn parameters(&self, words_in_buffer: bool) -> String {
        let mut words: Vec<_> = (0..self.stage_words).map(|word| format!("w{word}")).collect();
        words.extend(self.named.iter().map(|named| match named {
            Named::Number(name) => (*name).into(),
            Named::Divisor(name) => format!("{name}, {name}_multiplier, {name}_shift"),
        }));
        let (mut arguments, mut parameters) = (Vec::new(), Vec::new());
        let scratch = self.scratch.iter().map(|&(name, dtype)| Pointer {
            name: name.into(),
            dtype,
            is_written: true,
        });
        for pointer in self.stages.iter().flat_map(|stage| stage.pointers()).chain(scratch) {
            let constness = if pointer.is_written { "" } else { "const " };
            parameters.push(format!(
                "GLOBAL_MEM {constness}{}* {}",
                c_type(pointer.dtype),
                pointer.name
            ));
            arguments.push(pointer.name);
        }
        let (declaration, access) = match words_in_buffer {
            true => ("GLOBAL_MEM const ga_words* words", "(*words)"),
            false => ("const ga_words words", "words"),
        };
        arguments.push("words".into());
        parameters.push(declaration.into());
        format!(
            "typedef struct {{ ga_ulong {}; }} ga_words;\n\
             #define p {access}\n#define GA_PARAMS {}\n#define GA_ARGS {}\n\n",
            words.join(", "),
            parameters.join(", "),
            arguments.join(", ")
        )
    }

    /// Each fold, with the suffix of its names.
    fn folds(&self) -> impl Iterator<Item = (String, &Fold)> {
        let of_passes = self.wiring.iter().flat_map(|wiring| wiring.folds.iter().enumerate());
        let variants = self.variants.iter().enumerate();
        let of_variants =
            variants.filter_map(|(n, variant)| Some((n, &variant.totals.as_ref()?.0)));
        let numbered = of_passes.chain(of_variants).map(|(n, fold)| (n.to_string(), fold));
        let of_steps = self.stepping.iter().map(|stepping| ("_step".into(), &stepping.fold));
        self.fold.iter().map(|fold| (String::new(), fold)).chain(of_steps).chain(numbered)
    }

    fn tuple_types(&self) -> String {
        let states = self.folds().map(|(_, fold)| fold.dtypes().collect());
        let passed = self.programs().flat_map(|program| {
            let results = program.results.iter().map(|&reg| program.dtype(reg));
            [program.arguments.clone(), results.collect()]
        });
        let mut tuples: Vec<Vec<DType>> = Vec::new();
        for dtypes in states.chain(passed) {
            if !dtypes.is_empty() && !tuples.contains(&dtypes) {
                tuples.push(dtypes);
            }
        }
        let declare = |dtypes: &Vec<DType>| {
            let field = |(slot, &dtype)| format!(" {} v{slot};", c_type(dtype));
            let fields: String = dtypes.iter().enumerate().map(field).collect();
            format!("typedef struct {{{fields} }} {};\n", tuple_type(dtypes))
        };
        tuples.iter().map(declare).collect()
    }
}

/// The type `ga_state`, with `ga_identity()` and `ga_combine(a, b)`, each name with `suffix`.
fn fold_functions(fold: &Fold, suffix: &str) -> String {
    let state = format!("ga_state{suffix}");
    let dtypes: Vec<_> = fold.dtypes().collect();
    let argument = |instr, _| match instr {
        Instr::Argument(slot) if slot < dtypes.len() => format!("a.v{slot}"),
        Instr::Argument(slot) => format!("b.v{}", slot - dtypes.len()),
        _ => unreachable!("a fold reads only its arguments"),
    };
    let mut combine = statements(&fold.combine, argument);
    if fold.kinds == [FoldKind::ScaledProduct] {
        let shortcut = Scaled::shortcut(dtypes[0]);
        let (&is_safe, results) = shortcut.results.split_last().expect("it has three");
        let (steps, is_safe) = (statements(&shortcut, argument), name(is_safe));
        let early = returning(&state, results.iter().copied().map(name));
        combine = format!("  {{\n{steps}  if ({is_safe}) {{\n{early}  }}\n  }}\n{combine}");
    }
    format!(
        "typedef {} {state};\n\n\
         WITHIN_KERNEL {state} ga_identity{suffix}(void) {{\n{}}}\n\n\
         WITHIN_KERNEL {state} ga_combine{suffix}({state} a, {state} b) {{\n{combine}{}}}\n\n",
        tuple_type(&dtypes),
        returning(&state, fold.identity.iter().copied().map(constant)),
        returning(&state, fold.combine.results.iter().copied().map(name)),
    )
}

/// `ga_widen(step)` and `ga_resume(state)`, which go between a scan's two accumulators.
fn stepping_functions((fold, stepping): (&Fold, &Stepping)) -> String {
    let shared = stepping.fold.identity.len();
    let rest = fold.identity[shared..].iter().copied().map(constant);
    let resume = statements(&stepping.resume, |instr, _| match instr {
        Instr::Argument(slot) => format!("a.v{slot}"),
        _ => unreachable!("it reads only its arguments"),
    });
    format!(
        "WITHIN_KERNEL ga_state ga_widen(ga_state_step a) {{\n{}}}\n\n\
         WITHIN_KERNEL ga_state_step ga_resume(ga_state a) {{\n{resume}{}}}\n\n",
        returning("ga_state", (0..shared).map(|slot| format!("a.v{slot}")).chain(rest)),
        returning("ga_state_step", stepping.resume.results.iter().copied().map(name)),
    )
}

/// The statements that return these `values` as the struct `state`.
fn returning(state: &str, values: impl Iterator<Item = String>) -> String {
    let assign = |(slot, value)| format!("  state.v{slot} = {value};\n");
    let assignments: String = values.enumerate().map(assign).collect();
    format!("  {state} state;\n{assignments}  return state;\n")
}
