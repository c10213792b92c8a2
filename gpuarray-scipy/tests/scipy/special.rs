//! Special.
