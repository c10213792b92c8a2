//! Applies a format's width, fill and alignment to one element's text.

use std::fmt::{Alignment, Formatter};

/// `cell` has the spaces that line it up with the others. It never gets narrower, so they stay so.
pub(super) fn padded(cell: String, format: &Formatter<'_>) -> String {
    let Some(width) = format.width() else { return cell };
    let room_beside = |text: &str| width.max(cell.len()) - text.len();
    let text = cell.trim_start();
    let digits = text.trim_start_matches(['+', '-']);
    if format.sign_aware_zero_pad() && digits.starts_with(|c: char| c.is_ascii_digit()) {
        let sign = &text[..text.len() - digits.len()];
        return format!("{sign}{}{digits}", "0".repeat(room_beside(text)));
    }
    let (text, before) = match format.align() {
        Some(Alignment::Left) => (text.trim_end(), 0),
        Some(Alignment::Center) => (text.trim_end(), room_beside(text.trim_end()) / 2),
        Some(Alignment::Right) | None => (text, room_beside(text)),
    };
    let fill = |count| format.fill().to_string().repeat(count);
    format!("{}{text}{}", fill(before), fill(room_beside(text) - before))
}
