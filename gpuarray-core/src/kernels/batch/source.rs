//! Writes a batch's kernel: each variant's functions, and the macros by which `batch.c` calls them.

use std::fmt::Write;
use std::sync::Arc;

use crate::expr::{Instr, Program};
use crate::kernels::addressing::Addressing;
use crate::kernels::launch::{Access, Key, StageKey};
use crate::kernels::library::c_type;
use crate::kernels::stage::Pointer;

impl Key {
    /// All that follows the folds.
    pub(in crate::kernels) fn batch_source(&self, words_in_buffer: bool) -> String {
        let (mut text, mut maps, mut reductions, mut partials) = <[String; 4]>::default().into();
        for (number, variant) in self.variants.iter().enumerate() {
            let mut stages = String::new();
            if let Some((_, store)) = &variant.totals {
                stages += &stage("main$v", &variant.program, &variant.ranks);
                stages += &stage("totals$v", store, &variant.ranks[..1]);
                let _ = write!(reductions, " CASE({number})");
                let _ = write!(partials, " ga_state{number} of{number};");
            } else {
                stages += &stage("main$v", &variant.program, &variant.ranks[..1]);
                let _ = write!(maps, " CASE({number})");
            }
            text += &stages.replace("$v", &number.to_string());
        }
        if !partials.is_empty() {
            let _ = writeln!(text, "typedef union {{{partials} }} ga_partial;");
        }

        let buffers = self.defines.iter().find(|define| define.0 == "BUFFERS").expect("planned").1;
        let each_buffer = |each: fn(usize) -> String| (0..buffers).map(each).collect::<String>();
        let parameters = each_buffer(|n| format!("GLOBAL_MEM ga_ubyte* buffer{n}, "));
        let listing = each_buffer(|n| format!(" buffers[{n}] = buffer{n};"));
        let (table, access) = match words_in_buffer {
            true => ("GLOBAL_MEM const ga_table* table", "table->words"),
            false => ("const ga_table table", "table.words"),
        };
        format!(
            "{text}typedef struct {{ ga_ulong words[{}]; }} ga_table;\n\
             #define WORD(number) {access}[number]\n\
             #define GA_PARAMS {parameters}{table}\n\
             #define LIST_BUFFERS{listing}\n\
             #define EACH_MAP(CASE){maps}\n\
             #define EACH_REDUCTION(CASE){reductions}\n\n{}",
            self.stage_words, self.template.text
        )
    }
}

/// A stage's functions, whose `p` holds only its own words, with its `BIND` and `ARGS` macros.
fn stage(name: &'static str, program: &Arc<Program>, ranks: &[usize]) -> String {
    // Whether each input and output has a buffer.
    let (mut in_memory, mut scalar_words) = (Vec::new(), 0);
    for node in &program.nodes {
        match node.instr {
            Instr::Load(_) => in_memory.push(true),
            Instr::Position(_) => in_memory.push(false),
            Instr::Scalar(_) => scalar_words += node.dtype.itemsize().div_ceil(8),
            _ => {}
        }
    }
    in_memory.extend(program.stores.iter().map(|_| true));
    let (addressing, addresses) = Addressing::general(ranks, in_memory.len());
    let (program, access) = (program.clone(), Access::default());
    let mut key = StageKey { name, program, addressing, first_scalar: 0, access };

    let pointers = key.pointers();
    let pitch = 1 + ranks.iter().sum::<usize>();
    let origins = (0..in_memory.len()).filter(|&operand| in_memory[operand]);
    let origins = Vec::from_iter(origins.map(|operand| operand * pitch));
    key.first_scalar = addresses + pointers.len() - origins.len();
    // C has no empty struct. Only a load stage can have no words, and its store stage follows it.
    let words = 0..(key.first_scalar + scalar_words).max(1);

    let (mut parameters, mut arguments, mut bind) = <[String; 3]>::default().into();
    for (pointer, word) in pointers.iter().zip(origins.iter().copied().chain(addresses..)) {
        // None is const, since another step may write the same buffer.
        let Pointer { name, dtype, .. } = pointer;
        let kind = format!("GLOBAL_MEM {}*", c_type(*dtype));
        let _ = write!(parameters, "{kind} {name}, ");
        let _ = write!(arguments, "{name}, ");
        let _ = write!(bind, " \\\n  {kind} {name} = ({kind})buffers[WORD((at) + {word}) & 255];");
    }
    let _ = write!(bind, " \\\n  {name}_words p;");
    for word in words.clone() {
        let shift = if origins.contains(&word) { " >> 8" } else { "" };
        let _ = write!(bind, " \\\n  p.w{word} = WORD((at) + {word}){shift};");
    }
    let fields = Vec::from_iter(words.map(|word| format!("w{word}"))).join(", ");
    format!(
        "typedef struct {{ ga_ulong {fields}; }} {name}_words;\n\
         #define BIND_{name}(at){bind}\n\
         #define ARGS_{name} {arguments}p\n\
         #define GA_PARAMS {parameters}const {name}_words p\n\
         {}#undef GA_PARAMS\n\n",
        key.source()
    )
}
