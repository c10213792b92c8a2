//! Why a value gets a buffer of its own, and so ends a kernel.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reason {
    Requested,
    /// `synchronize` found it in a user's array.
    Held,
    /// It is a primitive or a write, which its reader cannot fuse with.
    OwnKernel,
    Reduction,
    Gathered,
    Reinterpreted,
    Recomputed,
    Seams,
    TooLarge,
    Outlives,
    Base,
    Overlaps,
    ReadsBase,
    Irregular,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Requested | Self::Held => "its result was asked for",
            Self::OwnKernel => "what reads its result cannot join this kind of kernel",
            Self::Reduction => "what reads its totals cannot start until they are all known",
            Self::Gathered => "its result is indexed, or goes to a sort or a library",
            Self::Reinterpreted => "its result is read as another dtype",
            Self::Recomputed => "its elements would otherwise be computed many times over",
            Self::Seams => "a reduction over a roll, a pad or a write is slow on this device",
            Self::TooLarge => "one kernel would have too many operations or inputs",
            Self::Outlives => "its result is needed later, and its reader cannot store it",
            Self::Base => "part of its result is then overwritten in place",
            Self::Overlaps => "it reads elements that its result will overwrite",
            Self::ReadsBase => "it reads an array that is about to be overwritten",
            Self::Irregular => "a loop keeps changing its operations, so they are not fused",
        })
    }
}
