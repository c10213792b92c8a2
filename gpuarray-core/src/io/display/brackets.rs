//! Arranges the elements' texts in nested brackets and wrapped lines.

use std::fmt::{self, Write};

/// How many items are shown at each end of a cut axis.
pub(super) const EDGE_ITEMS: usize = 3;
const LINE_WIDTH: usize = 75;
const ELLIPSIS: &str = "...";

/// The part of an axis that is printed.
#[derive(Clone, Copy)]
pub(super) struct ShownAxis {
    items: usize,
    /// Whether an ellipsis stands for the middle.
    pub is_cut: bool,
}

impl ShownAxis {
    pub fn new(extent: usize, summarised: bool) -> Self {
        let is_cut = summarised && extent > 2 * EDGE_ITEMS;
        Self { items: if is_cut { 2 * EDGE_ITEMS } else { extent }, is_cut }
    }

    /// The items in order, with `None` where the ellipsis goes.
    fn with_gap<T>(self, items: impl Iterator<Item = T>) -> impl Iterator<Item = Option<T>> {
        items.enumerate().flat_map(move |(index, item)| {
            let gap = (self.is_cut && index == EDGE_ITEMS).then_some(None);
            gap.into_iter().chain([Some(item)])
        })
    }
}

/// Writes `cells`, which are in C order. There must be at least one axis and one cell.
pub(super) fn write(out: &mut impl Write, axes: &[ShownAxis], cells: &[String]) -> fmt::Result {
    write_block(out, axes, cells, 1)
}

/// `indent` is the column after this block's opening bracket.
fn write_block(
    out: &mut impl Write,
    axes: &[ShownAxis],
    cells: &[String],
    indent: usize,
) -> fmt::Result {
    let (axis, inner_axes) = (axes[0], &axes[1..]);
    out.write_char('[')?;
    if inner_axes.is_empty() {
        let words = axis.with_gap(cells.iter().map(String::as_str));
        write_row(out, words.map(|word| word.unwrap_or(ELLIPSIS)), indent)?;
    } else {
        let separator = "\n".repeat(inner_axes.len()) + &" ".repeat(indent);
        for (index, block) in axis.with_gap(cells.chunks(cells.len() / axis.items)).enumerate() {
            if index > 0 {
                out.write_str(&separator)?;
            }
            match block {
                Some(cells) => write_block(out, inner_axes, cells, indent + 1)?,
                None => out.write_str(ELLIPSIS)?,
            }
        }
    }
    out.write_char(']')
}

fn write_row<'a>(
    out: &mut impl Write,
    words: impl Iterator<Item = &'a str>,
    indent: usize,
) -> fmt::Result {
    // Every line leaves room to close as many brackets as are open.
    let room = LINE_WIDTH.saturating_sub(2 * indent);
    let mut line = String::new();
    for word in words {
        if line.chars().count() + 1 + word.chars().count() > room && !line.is_empty() {
            write!(out, "{}\n{:indent$}", line.trim_end(), "")?;
            line.clear();
        }
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    out.write_str(&line)
}
