//! A kernel launch, split into what its source depends on and what is passed at run time.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::addressing::{Addressing, Space, divisor_words};
use super::rows::Wiring;
use crate::dtype::{Constant, DType};
use crate::expr::{Fold, Program};
use crate::task::{Stage, Stepping, Variant};

/// A CLUDA file, and the name of the kernel in it.
#[derive(Debug)]
pub(super) struct Template {
    pub name: &'static str,
    pub text: &'static str,
}

/// The kernel `$name`, whose text is these files of `c/`, one after another.
macro_rules! template {
    ($name:literal, $($file:literal),+) => {
        $crate::kernels::launch::Template {
            name: $name,
            text: concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/kernels/c/", $file))),+),
        }
    };
}
pub(super) use template;

impl PartialEq for Template {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Template {}

impl Hash for Template {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// A run-time argument that the template reads by name, as `p.name`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Named {
    Number(&'static str),
    /// Three words, for `GA_DIVIDE`.
    Divisor(&'static str),
}

/// The number that `c/slice.c` reads.
pub(super) const FIRST_GROUP: &str = "first_group";

/// A cache holds all of a smaller sweep, in whichever direction it goes.
const LARGE_SWEEP: usize = 16 << 20;

/// How a template moves a stage's elements, beyond one at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Access {
    /// Above 1, so many neighbours along the last axis are loaded and stored as one word.
    pub pack: usize,
    /// Unless this is `None`, packs start where the first output's words do, and it has a bit for each
    /// input whose packs may then straddle two words.
    pub unaligned: Option<u64>,
    /// What [`Program::sharing`] takes. Unless it is 0, partners are computed together.
    pub counting: u64,
    /// A bit for each input that is loaded separately, to pass through local memory.
    pub staged: u64,
    /// A bit for each input that should not stay in the cache.
    pub passing: u64,
    /// Whether it is split as `sides.rs` describes.
    pub by_sides: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct StageKey {
    pub name: &'static str,
    pub program: Arc<Program>,
    pub addressing: Addressing,
    /// Where the scalars start among the stages' words.
    pub first_scalar: usize,
    pub access: Access,
}

/// All that a kernel's source depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub(super) template: &'static Template,
    pub threads: usize,
    /// Whether indices take 64 bits.
    pub(super) wide: bool,
    pub(super) defines: SmallVec<[(&'static str, usize); 4]>,
    pub(super) types: SmallVec<[(&'static str, DType); 2]>,
    /// Buffers that the template addresses itself, after those of the stages.
    pub(super) scratch: SmallVec<[(&'static str, DType); 2]>,
    pub(super) named: SmallVec<[Named; 6]>,
    pub(super) stages: Vec<StageKey>,
    pub(super) fold: Option<Fold>,
    pub(super) stepping: Option<Stepping>,
    pub(super) wiring: Option<Arc<Wiring>>,
    /// For a batch, which has these in place of stages.
    pub(super) variants: Vec<Variant>,
    /// A user's C, which follows the template.
    pub(super) raw: Option<Arc<str>>,
    /// How many words the stages take, ahead of the named ones.
    pub(super) stage_words: usize,
}

/// One run of a kernel, whose parameters are its buffers and then one struct of 64-bit words.
#[derive(Debug, PartialEq)]
pub(crate) struct Launch {
    pub key: Key,
    pub groups: usize,
    pub buffers: SmallVec<[usize; 8]>,
    pub words: Vec<u64>,
    /// The first word and the number of each scalar that has one.
    numbered: Vec<(usize, u16)>,
    /// The word that reverses the order of the groups, if that is worth doing.
    pub mirror: Option<usize>,
}

impl Launch {
    /// Starts a launch of `stages`, each with its name in the template.
    pub(super) fn new(
        template: &'static Template,
        threads: usize,
        groups: usize,
        stages: &[(&'static str, &Stage, Space, Access)],
    ) -> Self {
        let wide = stages.iter().any(|(_, stage, space, _)| space.needs_wide_indices(stage));
        let (mut buffers, mut words) = (SmallVec::new(), Vec::with_capacity(32));
        let mut numbered = Vec::new();
        let bind = |&(name, stage, ref space, access): &(_, &Stage, Space, _)| {
            buffers.extend(stage.operands().filter_map(|operand| operand.buffer));
            buffers.extend(stage.gathered.iter().chain(&stage.scattered).copied());
            let addressing = Addressing::new(space, stage, wide, &mut words);
            let first_scalar = words.len();
            push_scalars(&stage.scalars, &mut words, &mut numbered);
            StageKey { name, program: stage.program.clone(), addressing, first_scalar, access }
        };
        let stages = stages.iter().map(bind).collect();
        let (defines, named, stage_words) = (SmallVec::new(), SmallVec::new(), words.len());
        let (types, scratch) = (SmallVec::new(), SmallVec::new());
        let key = Key {
            template,
            threads,
            wide,
            defines,
            types,
            scratch,
            named,
            stages,
            fold: None,
            stepping: None,
            wiring: None,
            variants: Vec::new(),
            raw: None,
            stage_words,
        };
        Self { key, groups, buffers, words, numbered, mirror: None }
    }

    /// Follows [`Task::set_scalars`](crate::task::Task::set_scalars).
    pub fn set_scalars(&mut self, scalars: &[Constant]) {
        for &(first, number) in &self.numbered {
            let new = scalars[usize::from(number)].words();
            self.words[first..].iter_mut().zip(new).for_each(|(word, new)| *word = *new);
        }
    }

    /// Whether it can run some of its groups at a time. A batch is brief, and has no word to spare.
    pub fn can_be_sliced(&self) -> bool {
        self.key.variants.is_empty()
    }

    /// Lets it run so, if it can. It must already have all its other words.
    pub fn allow_slices(&mut self) {
        if self.can_be_sliced() {
            self.mirror = None;
            self.number(FIRST_GROUP, 0);
        }
    }

    /// Makes it run these of the groups that it had when it was planned.
    pub fn set_slice(&mut self, groups: Range<usize>) {
        assert_eq!(self.key.named.last(), Some(&Named::Number(FIRST_GROUP)));
        self.groups = groups.len();
        *self.words.last_mut().expect("it has that word") = groups.start as u64;
    }

    /// For a template that numbers its groups by `GA_SWEEP`, and runs `stage` over `shape`.
    pub(super) fn sweep(&mut self, stage: &Stage, shape: &[usize]) {
        let bytes: usize = stage.operands().map(|operand| operand.traffic(shape)).sum();
        self.mirror = (bytes >= LARGE_SWEEP).then_some(self.words.len());
        self.number("mirror", 0);
    }

    /// Compiles in a constant.
    pub(super) fn define(&mut self, name: &'static str, value: usize) {
        self.key.defines.push((name, value));
    }

    /// Gives the template a name for the C type of `dtype`.
    pub(super) fn typedef(&mut self, name: &'static str, dtype: DType) {
        self.key.types.push((name, dtype));
    }

    /// Passes a buffer as the pointer `name`.
    pub(super) fn scratch(&mut self, name: &'static str, dtype: DType, buffer: usize) {
        self.key.scratch.push((name, dtype));
        self.buffers.push(buffer);
    }

    /// Passes scalars that belong to none of the key's stages.
    pub(super) fn scalars(&mut self, scalars: &[Constant]) {
        push_scalars(scalars, &mut self.words, &mut self.numbered);
    }

    /// Passes a number at run time.
    pub(super) fn number(&mut self, name: &'static str, value: usize) {
        self.key.named.push(Named::Number(name));
        self.words.push(value as u64);
    }

    /// Passes a number that the template also divides by.
    pub(super) fn divisor(&mut self, name: &'static str, value: usize) {
        self.key.named.push(Named::Divisor(name));
        self.words.extend(divisor_words(value, self.key.wide));
    }
}

fn push_scalars(scalars: &[Constant], words: &mut Vec<u64>, numbered: &mut Vec<(usize, u16)>) {
    for scalar in scalars {
        numbered.extend(scalar.number.map(|number| (words.len(), number)));
        words.extend(scalar.words());
    }
}
