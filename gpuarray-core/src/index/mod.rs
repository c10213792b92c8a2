//! Index expressions, and what they select. Never touches a device.

mod slice;

pub use slice::Slice;

use crate::error::{Result, bail};
use crate::layout::{Layout, MAX_AXES};

/// One item of a basic index expression.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Item {
    At(isize),
    Slice(Slice),
    NewAxis,
    Ellipsis,
}

/// Counts a negative index from the end, and checks the range.
fn resolve_index(index: isize, axis: usize, extent: usize) -> Result<usize> {
    let position = if index < 0 { index + extent as isize } else { index };
    if !(0..extent as isize).contains(&position) {
        bail!(Index, "index {index} is out of range for axis {axis}, whose extent is {extent}");
    }
    Ok(position as usize)
}

/// The view of `layout` that `items` select.
pub(crate) fn view(layout: &Layout, items: &[Item]) -> Result<Layout> {
    let indexed = items.iter().filter(|item| matches!(item, Item::At(_) | Item::Slice(_))).count();
    let Some(skipped) = layout.ndim().checked_sub(indexed) else {
        bail!(Index, "{indexed} indices are too many for an array with {} axes", layout.ndim());
    };
    let implied: &[Item] = match items.iter().filter(|item| matches!(item, Item::Ellipsis)).count()
    {
        0 => &[Item::Ellipsis],
        1 => &[],
        _ => bail!(Index, "an index may have only one `...`"),
    };
    let mut view = Layout::from_axes([], layout.offset);
    let mut axis = 0;
    for item in items.iter().chain(implied) {
        match *item {
            Item::At(index) => {
                view.advance(resolve_index(index, axis, layout.shape[axis])?, layout.strides[axis]);
                axis += 1;
            }
            Item::Slice(slice) => {
                let (start, length, step) = slice.resolve(layout.shape[axis])?;
                view.advance(start, layout.strides[axis]);
                view.shape.push(length);
                view.strides.push(layout.strides[axis] * step);
                axis += 1;
            }
            Item::NewAxis => {
                view.shape.push(1);
                view.strides.push(0);
            }
            Item::Ellipsis => {
                view.shape.extend_from_slice(&layout.shape[axis..axis + skipped]);
                view.strides.extend_from_slice(&layout.strides[axis..axis + skipped]);
                axis += skipped;
            }
        }
    }
    if view.ndim() > MAX_AXES {
        bail!(Index, "the result would have {} axes, and the limit is {MAX_AXES}", view.ndim());
    }
    Ok(view)
}
