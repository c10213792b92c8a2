//! The functions through which a template runs a stage.
//!
//! For a stage named `x`, a template gets the struct `x_element` and three steps that each take
//! `(x_element*, indices..., GA_ARGS)`: `x_load`, `x_compute` and `x_store`. They are separate so
//! that a thread can have many loads in flight. The program's arguments and results are the
//! element's fields `argument` and `result`.

use std::fmt::Write;

use super::expression::{from_words, name, statements_where};
use super::launch::StageKey;
use super::library::c_type;
use crate::dtype::DType;
use crate::expr::{Instr, PARTNER_STEP, PARTNERS};

/// A kernel's parameter for one buffer.
pub(super) struct Pointer {
    pub name: String,
    pub dtype: DType,
    pub is_written: bool,
}

/// An operand in memory.
struct Port {
    /// Its field in the element, which after the stage's name also names its pointer.
    field: String,
    /// Its place among the stage's inputs and outputs.
    operand: usize,
    dtype: DType,
    is_output: bool,
}

/// The name of the struct with one field, `v0` and on, for each dtype.
pub(super) fn tuple_type(dtypes: &[DType]) -> String {
    dtypes.iter().fold("ga_tuple_of".into(), |name, dtype| format!("{name}_{}", dtype.suffix()))
}

impl StageKey {
    /// The operands that have a buffer.
    fn ports(&self) -> Vec<Port> {
        let (mut ports, mut inputs) = (Vec::new(), 0);
        for node in &self.program.nodes {
            if let Instr::Load(slot) = node.instr {
                let field = format!("in{slot}");
                ports.push(Port { field, operand: slot, dtype: node.dtype, is_output: false });
            }
            inputs += usize::from(matches!(node.instr, Instr::Load(_) | Instr::Position(_)));
        }
        ports.extend(self.program.stores.iter().enumerate().map(|(slot, &reg)| Port {
            field: format!("out{slot}"),
            operand: inputs + slot,
            dtype: self.program.dtype(reg),
            is_output: true,
        }));
        ports
    }

    /// The kernel's parameters for this stage, in the order of the launch's buffers.
    pub fn pointers(&self) -> Vec<Pointer> {
        let pointer = |field: &str, dtype, is_written| Pointer {
            name: format!("{}_{field}", self.name),
            dtype,
            is_written,
        };
        let ports =
            self.ports().into_iter().map(|port| pointer(&port.field, port.dtype, port.is_output));
        let mut sources = 0;
        let gathers = self.program.nodes.iter().filter_map(|node| match node.instr {
            Instr::Gather(slot, _) if slot == sources => {
                sources += 1;
                Some(pointer(&format!("from{slot}"), node.dtype, false))
            }
            _ => None,
        });
        let scatters = self.program.scatters.iter().enumerate().map(|(slot, scatter)| {
            pointer(&format!("to{slot}"), self.program.dtype(scatter.value), true)
        });
        ports.chain(gathers).chain(scatters).collect()
    }

    pub fn result_dtypes(&self) -> Vec<DType> {
        self.program.results.iter().map(|&reg| self.program.dtype(reg)).collect()
    }

    pub fn source(&self) -> String {
        if self.access.by_sides {
            return self.source_by_sides();
        }
        let ports = self.ports();
        let (outputs, inputs): (Vec<_>, Vec<_>) = ports.iter().partition(|port| port.is_output);
        let (staged, direct): (Vec<&Port>, Vec<&Port>) =
            inputs.iter().partition(|port| self.is_staged(port.operand));
        let load = |port: &Port| {
            let is_passing = port.operand < 64 && self.access.passing >> port.operand & 1 == 1;
            let load = if is_passing { "GA_LOAD_ONCE" } else { "*" };
            format!("  e->{} = {load}{};\n", self.path(port), self.address(port))
        };
        let store = |port: &Port| format!("  *{} = e->{};\n", self.address(port), port.field);

        let mut text = self.element_type(&staged, &direct, &outputs);
        text += &self.step("load", &direct, load);
        text += &self.function("compute", &self.compute(|_| true));
        let stores: String =
            outputs.iter().map(|port| store(port)).chain(self.scatters()).collect();
        text += &self.function("store", &stores);
        if !staged.is_empty() {
            text += &self.step("load_staged", &staged, load);
        }
        if self.access.unaligned.is_some() {
            text += include_str!("c/unaligned.c");
        }
        if self.access.pack > 1 {
            text += &self.step("load_pack", &inputs, |port| self.load_pack(port));
            text += &self.step("store_pack", &outputs, |port| self.store_pack(port));
        }
        if self.access.unaligned.is_some() {
            text += &self.misalignment(outputs[0]);
        }
        if self.access.counting != 0 {
            text += &self.function("compute_partners", &self.compute_partners());
        }
        text
    }

    fn scatters(&self) -> impl Iterator<Item = String> {
        let stage = self.name;
        let scatter = move |k| format!("  if (e->puts{k}) {stage}_to{k}[e->at{k}] = e->put{k};\n");
        (0..self.program.scatters.len()).map(scatter)
    }

    fn is_staged(&self, input: usize) -> bool {
        input < 64 && self.access.staged >> input & 1 == 1
    }

    /// Where an input's value is within the element.
    fn path(&self, port: &Port) -> String {
        let parent = if self.is_staged(port.operand) { "staged." } else { "" };
        format!("{parent}{}", port.field)
    }

    /// Where the port's element is in its buffer.
    fn place(&self, port: &Port) -> String {
        let operand = port.operand;
        format!("{} + ({})", self.addressing.origin(operand), self.addressing.offset(operand))
    }

    fn address(&self, port: &Port) -> String {
        format!("({}_{} + {})", self.name, port.field, self.place(port))
    }

    fn element_type(&self, staged: &[&Port], direct: &[&Port], outputs: &[&Port]) -> String {
        let fields = |ports: &[&Port]| -> String {
            ports.iter().map(|port| format!(" {} {};", c_type(port.dtype), port.field)).collect()
        };
        let (mut text, mut members) = (String::new(), fields(direct) + &fields(outputs));
        if !staged.is_empty() {
            text = format!("typedef struct {{{} }} {}_staged;\n", fields(staged), self.name);
            let _ = write!(members, " {}_staged staged;", self.name);
        }
        for (k, scatter) in self.program.scatters.iter().enumerate() {
            let value = c_type(self.program.dtype(scatter.value));
            let _ = write!(members, " ga_long at{k}; {value} put{k}; ga_bool puts{k};");
        }
        let tuples = [("argument", &self.program.arguments), ("result", &self.result_dtypes())];
        for (field, dtypes) in tuples.iter().filter(|(_, dtypes)| !dtypes.is_empty()) {
            let _ = write!(members, " {} {field};", tuple_type(dtypes));
        }
        format!("{text}typedef struct {{{members} }} {}_element;\n\n", self.name)
    }

    fn step(&self, step: &str, ports: &[&Port], each: impl Fn(&Port) -> String) -> String {
        self.function(step, &ports.iter().map(|port| each(port)).collect::<String>())
    }

    fn function(&self, step: &str, body: &str) -> String {
        let (stage, indices) = (self.name, self.addressing.index_parameters());
        let coordinates =
            if body.is_empty() { String::new() } else { self.addressing.coordinates() };
        format!(
            "WITHIN_KERNEL void {stage}_{step}({stage}_element* e, {indices}GA_PARAMS) {{\n\
             {coordinates}{body}}}\n\n"
        )
    }

    /// A value from beyond the program. With `loads`, inputs come from memory and not the element.
    pub(super) fn outside(&self, instr: Instr, dtype: DType, loads: bool) -> String {
        let scalar_word = |slot: usize| {
            let earlier = self.program.nodes.iter().filter_map(|node| match node.instr {
                Instr::Scalar(other) if other < slot => Some(node.dtype.itemsize().div_ceil(8)),
                _ => None,
            });
            self.first_scalar + earlier.sum::<usize>()
        };
        // A byte that was reinterpreted as a bool may hold any value.
        let tidied =
            |element: String, dtype| if dtype == DType::Bool { element + " != 0" } else { element };
        match instr {
            Instr::Load(slot) => {
                let ports = self.ports();
                let port =
                    ports.iter().find(|port| port.operand == slot).expect("a load has a port");
                let element = match loads {
                    true => format!("*{}", self.address(port)),
                    false => format!("e->{}", self.path(port)),
                };
                tidied(element, dtype)
            }
            Instr::Gather(slot, at) => {
                tidied(format!("{}_from{slot}[{}]", self.name, name(at)), dtype)
            }
            Instr::Position(slot) => {
                let (origin, offset) = (self.addressing.origin(slot), self.addressing.offset(slot));
                format!("({0}){origin} + ({0})({offset})", c_type(dtype))
            }
            Instr::Scalar(slot) => from_words(dtype, |k| format!("p.w{}", scalar_word(slot) + k)),
            Instr::Argument(slot) => format!("e->argument.v{slot}"),
            _ => unreachable!("{instr:?} needs nothing from outside"),
        }
    }

    /// Each partner has a block within the last one's, where its own values hide those before.
    fn compute_partners(&self) -> String {
        let (sharing, mut text) =
            (self.program.sharing(self.access.counting), self.compute(|_| true));
        for k in 1..PARTNERS {
            let own = self.compute(|node| k % sharing[node] == 0);
            let _ = write!(
                text,
                "  e++, i0 += {PARTNER_STEP};\n  {{\n{}{own}",
                self.addressing.coordinates()
            );
        }
        text + &"  }\n".repeat(PARTNERS - 1)
    }

    fn compute(&self, is_new: impl Fn(usize) -> bool) -> String {
        let outside = |instr, dtype| self.outside(instr, dtype, false);
        let mut text = statements_where(&self.program, is_new, outside);
        for (slot, &reg) in self.program.stores.iter().enumerate() {
            let _ = writeln!(text, "  e->out{slot} = {};", name(reg));
        }
        for (k, scatter) in self.program.scatters.iter().enumerate() {
            let [puts, at, put] = [scatter.condition, scatter.offset, scatter.value].map(name);
            let _ = writeln!(text, "  e->puts{k} = {puts}; e->at{k} = {at}; e->put{k} = {put};");
        }
        for (slot, &reg) in self.program.results.iter().enumerate() {
            let _ = writeln!(text, "  e->result.v{slot} = {};", name(reg));
        }
        text
    }

    /// Fills one field of `pack` consecutive elements from a single load.
    fn load_pack(&self, port: &Port) -> String {
        let (address, element) = (self.address(port), c_type(port.dtype));
        let (word, bits) = if self.addressing.moves_innermost(port.operand) {
            (unsigned_type(self.access.pack * port.dtype.itemsize()), 8 * port.dtype.itemsize())
        } else {
            (element, 0)
        };
        let field = &port.field;
        let straddles = self.access.unaligned.is_some_and(|inputs| inputs >> port.operand & 1 == 1);
        let mut text = if straddles && bits > 0 {
            let (origin, offset) =
                (self.addressing.origin(port.operand), self.addressing.offset(port.operand));
            format!(
                "  LOAD_UNALIGNED({word}, {field}, {}_{field}, {origin}, {offset})\n",
                self.name
            )
        } else {
            format!("  {word} {field} = *(GLOBAL_MEM const {word}*){address};\n")
        };
        for lane in 0..self.access.pack {
            let _ = match lane * bits {
                0 if bits == 0 => writeln!(text, "  e[{lane}].{field} = {field};"),
                shift => writeln!(text, "  e[{lane}].{field} = ({element})({field} >> {shift});"),
            };
        }
        text
    }

    /// The function that tells how many elements of its aligned word come before the port's.
    fn misalignment(&self, port: &Port) -> String {
        let (stage, indices) = (self.name, self.addressing.index_parameters());
        format!(
            "WITHIN_KERNEL int {stage}_misalignment({indices}GA_PARAMS) {{\n{}  return ({}) & {};\n}}\n\n",
            self.addressing.coordinates(),
            self.place(port),
            self.access.pack - 1
        )
    }

    fn store_pack(&self, port: &Port) -> String {
        let size = port.dtype.itemsize();
        let (word, element) = (unsigned_type(self.access.pack * size), unsigned_type(size));
        let lane =
            |lane| format!("({word})({element})e[{lane}].{} << {}", port.field, 8 * size * lane);
        let lanes: Vec<_> = (0..self.access.pack).map(lane).collect();
        format!("  *(GLOBAL_MEM {word}*){} = {};\n", self.address(port), lanes.join(" | "))
    }
}

fn unsigned_type(bytes: usize) -> &'static str {
    DType::unsigned_of_size(bytes).c_name()
}
