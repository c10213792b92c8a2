//! A user's kernel, as the runtime compiles and finds it.

use super::disk_cache::fingerprint;
use crate::backend::Vocabulary;

pub(crate) struct RawSource {
    /// The prelude that goes in front, if any.
    pub(super) vocabulary: Option<Vocabulary>,
    pub(super) text: String,
    pub entry: String,
    /// Stands for all the rest, so that a launch need not read the text.
    pub(super) id: blake3::Hash,
}

impl RawSource {
    pub fn new(vocabulary: Option<Vocabulary>, text: String, entry: &str) -> Self {
        let id = fingerprint(&format!("{entry} {vocabulary:?}"), &text);
        Self { vocabulary, text, entry: entry.into(), id }
    }
}
