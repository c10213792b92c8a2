//! How an axis goes on beyond its ends.

/// What lies beyond the ends of `a b c`.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Boundary {
    /// The elements of another input.
    Fill,
    /// `a a a b c c c`.
    Edge,
    /// `b c a b c a b`.
    Wrap,
    /// `c b a b c b a`.
    Reflect,
    /// `b a a b c c b`.
    Symmetric,
}

/// Coordinates between two seams, which stand for `offset + slope * coordinate` in the array.
#[derive(Clone, Copy)]
pub struct Stretch {
    /// The first and the last.
    pub span: (isize, isize),
    /// The position for which coordinate 0 would stand.
    pub offset: isize,
    /// 1, 0 or -1.
    pub slope: isize,
}

impl Stretch {
    /// The one that has `coordinate`, on an axis of `extent` elements.
    pub fn around(coordinate: isize, extent: isize, boundary: Boundary) -> Self {
        let flat = |span, offset| Self { span, offset, slope: 0 };
        let length = match boundary {
            Boundary::Fill | Boundary::Edge if coordinate < 0 => return flat((isize::MIN, -1), 0),
            Boundary::Fill | Boundary::Edge if coordinate >= extent => {
                return flat((extent, isize::MAX), extent - 1);
            }
            Boundary::Reflect if extent == 1 => return flat((isize::MIN, isize::MAX), 0),
            Boundary::Reflect => extent - 1,
            _ => extent,
        };
        let turn = coordinate.div_euclid(length);
        let span = (turn * length, (turn * length).saturating_add(extent - 1));
        match boundary {
            Boundary::Reflect | Boundary::Symmetric if turn % 2 != 0 => {
                Self { span, offset: span.1, slope: -1 }
            }
            _ => Self { span, offset: -span.0, slope: 1 },
        }
    }
}
