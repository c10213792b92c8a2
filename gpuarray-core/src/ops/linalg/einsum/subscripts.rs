//! Reads einsum's subscripts, and checks them against the operands' shapes.

use std::collections::BTreeMap;
use std::fmt;

use crate::error::{Result, bail};
use crate::layout::Tuple;

/// The name of an axis. An implicit output has its axes in this type's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label {
    /// An axis that `...` stands for, counted back from -1 since those broadcast.
    Unnamed(isize),
    Letter(char),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unnamed(axis) => write!(f, "axis {axis} of `...`"),
            Self::Letter(letter) => write!(f, "`{letter}`"),
        }
    }
}

/// A label for each axis of each operand and of the output.
pub(super) struct Subscripts {
    pub inputs: Vec<Vec<Label>>,
    pub output: Vec<Label>,
    /// Each label's extent. An operand may have 1 instead.
    pub extents: BTreeMap<Label, usize>,
}

impl Subscripts {
    pub fn parse(text: &str, shapes: &[&[usize]]) -> Result<Self> {
        let (inputs, output) = text.split_once("->").map_or((text, None), |(i, o)| (i, Some(o)));
        let terms = inputs.split(',').map(Term::parse).collect::<Result<Vec<_>>>()?;
        if terms.len() != shapes.len() {
            bail!(Value, "`{text}` names {} operands, but there are {}", terms.len(), shapes.len());
        }
        let inputs = terms.iter().zip(shapes).map(|(term, shape)| term.labels_of(shape));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let extents = extents(&inputs, shapes)?;
        let is_unnamed = |label: &Label| matches!(label, Label::Unnamed(_));
        let output = match output {
            Some(text) => {
                let unnamed = extents.keys().filter(|label| is_unnamed(label)).count();
                Term::parse(text)?.output_labels(unnamed, &extents)?
            }
            None => {
                let uses = |label| inputs.iter().flatten().filter(|&&other| other == label).count();
                extents.keys().copied().filter(|&l| is_unnamed(&l) || uses(l) == 1).collect()
            }
        };
        Ok(Self { inputs, output, extents })
    }
}

fn extents(inputs: &[Vec<Label>], shapes: &[&[usize]]) -> Result<BTreeMap<Label, usize>> {
    let mut extents = BTreeMap::new();
    for (labels, shape) in inputs.iter().zip(shapes) {
        for (axis, (&label, &extent)) in labels.iter().zip(*shape).enumerate() {
            if (0..axis).any(|earlier| labels[earlier] == label && shape[earlier] != extent) {
                bail!(Shape, "{label} repeats on unequal axes of shape {}", Tuple(shape));
            }
            let known = extents.entry(label).or_insert(1);
            if *known == 1 {
                *known = extent;
            } else if extent != 1 && extent != *known {
                bail!(
                    Shape,
                    "{label} has the extents {known} and {extent}, which do not broadcast"
                );
            }
        }
    }
    Ok(extents)
}

/// The subscripts of one array.
struct Term<'a> {
    text: &'a str,
    letters: Vec<Label>,
    /// How many letters come before `...`, if it is there.
    ellipsis: Option<usize>,
}

impl<'a> Term<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let letters = |part: &str| -> Result<Vec<Label>> {
            let letter = |c: char| match c.is_ascii_alphabetic() {
                true => Ok(Label::Letter(c)),
                false => {
                    bail!(Value, "`{text}` has a `{c}`, but may have only letters and one `...`")
                }
            };
            part.chars().filter(|&c| c != ' ').map(letter).collect()
        };
        let ellipsis = text.split_once("...").map(|(before, _)| letters(before)).transpose()?;
        let letters = letters(&text.replacen("...", "", 1))?;
        Ok(Self { text, letters, ellipsis: ellipsis.map(|before| before.len()) })
    }

    /// The labels with `unnamed` axes for the `...`, or `None` if there is none to stand for them.
    fn expanded(&self, unnamed: usize) -> Option<Vec<Label>> {
        let (before, after) = self.letters.split_at(self.ellipsis.or((unnamed == 0).then_some(0))?);
        let between = (-(unnamed as isize)..0).map(Label::Unnamed);
        Some(before.iter().copied().chain(between).chain(after.iter().copied()).collect())
    }

    fn labels_of(&self, shape: &[usize]) -> Result<Vec<Label>> {
        match shape.len().checked_sub(self.letters.len()).and_then(|rest| self.expanded(rest)) {
            Some(labels) => Ok(labels),
            None => {
                bail!(Shape, "`{}` does not name the axes of shape {}", self.text, Tuple(shape))
            }
        }
    }

    fn output_labels(&self, unnamed: usize, known: &BTreeMap<Label, usize>) -> Result<Vec<Label>> {
        let Self { text, letters, .. } = self;
        for (place, label) in letters.iter().enumerate() {
            if !known.contains_key(label) {
                bail!(Value, "the output `{text}` has {label}, which no operand has");
            } else if letters[..place].contains(label) {
                bail!(Value, "the output `{text}` has {label} twice");
            }
        }
        match self.expanded(unnamed) {
            Some(labels) => Ok(labels),
            None => bail!(Shape, "the output `{text}` needs a `...` for {unnamed} more axes"),
        }
    }
}
