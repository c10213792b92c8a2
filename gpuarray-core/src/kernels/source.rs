//! Assembles a kernel's source: its parameters, the functions that it calls, and its template.

use std::fmt::Write;

use super::expression::{constant, name, statements};
use super::launch::{Key, Named};
use super::library::{c_type, definitions_for};
use super::raw::VOCABULARY;
use super::stage::{Pointer, tuple_type};
use crate::dtype::DType;
use crate::expr::{Fold, Instr};

impl Key {
    /// The name of the kernel within `source`.
    pub fn entry(&self) -> &'static str {
        self.template.name
    }

    /// Whether the source holds a user's C, which may use all of CLUDA.
    pub fn is_raw(&self) -> bool {
        self.raw.is_some()
    }

    /// CLUDA source. With `words_in_buffer`, the last parameter points to the words instead of
    /// holding them, for launches that exceed the device's room for arguments.
    pub fn source(&self, words_in_buffer: bool) -> String {
        let mut body = self.tuple_types();
        body.extend(self.fold.iter().map(fold_functions));
        body.extend(self.stages.iter().map(|stage| stage.source()));
        body += self.template.text;

        let mut text = format!("\n#define THREADS {}\n", self.threads);
        let index_bits = ("GA_INDEX_BITS", if self.wide { 64 } else { 32 });
        for (name, value) in self.defines.iter().chain([&index_bits]) {
            let _ = writeln!(text, "#define {name} {value}");
        }
        for (name, dtype) in &self.types {
            let _ = writeln!(text, "typedef {} {name};", c_type(*dtype));
        }
        text += &self.parameters(words_in_buffer);
        text += include_str!("c/index.c");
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

    fn tuple_types(&self) -> String {
        let mut tuples: Vec<Vec<DType>> = self.fold.iter().map(|f| f.dtypes().collect()).collect();
        for stage in &self.stages {
            for dtypes in [stage.program.arguments.clone(), stage.result_dtypes()] {
                if !dtypes.is_empty() && !tuples.contains(&dtypes) {
                    tuples.push(dtypes);
                }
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

/// The type `ga_state`, with `ga_identity()` and `ga_combine(a, b)`.
fn fold_functions(fold: &Fold) -> String {
    let dtypes: Vec<_> = fold.dtypes().collect();
    let returning = |values: Vec<String>| {
        let assign = |(slot, value)| format!("  state.v{slot} = {value};\n");
        let assignments: String = values.iter().enumerate().map(assign).collect();
        format!("  ga_state state;\n{assignments}  return state;\n")
    };
    let combine = statements(&fold.combine, |instr, _| match instr {
        Instr::Argument(slot) if slot < dtypes.len() => format!("a.v{slot}"),
        Instr::Argument(slot) => format!("b.v{}", slot - dtypes.len()),
        _ => unreachable!("a fold reads only its arguments"),
    });
    format!(
        "typedef {} ga_state;\n\n\
         WITHIN_KERNEL ga_state ga_identity(void) {{\n{}}}\n\n\
         WITHIN_KERNEL ga_state ga_combine(ga_state a, ga_state b) {{\n{combine}{}}}\n\n",
        tuple_type(&dtypes),
        returning(fold.identity.iter().copied().map(constant).collect()),
        returning(fold.combine.results.iter().copied().map(name).collect()),
    )
}
