//! Arguments for which NumPy takes an integer or a sequence of them.

use smallvec::SmallVec;

use super::Integer;

/// One integer (`3`) or a list of them (`[1, -2]`, a slice or a `Vec`), of any integer type.
#[derive(Clone, Debug)]
pub struct Integers {
    pub(crate) values: SmallVec<[isize; 4]>,
    /// Tells `[3]` from `3`.
    pub(crate) is_list: bool,
}

impl<I: Integer> From<I> for Integers {
    fn from(value: I) -> Self {
        Self { is_list: false, ..[value].into() }
    }
}

impl<I: Integer> From<&[I]> for Integers {
    fn from(values: &[I]) -> Self {
        Self { values: values.iter().map(|value| value.to_isize()).collect(), is_list: true }
    }
}

impl<I: Integer, const N: usize> From<[I; N]> for Integers {
    fn from(values: [I; N]) -> Self {
        values[..].into()
    }
}

impl<I: Integer> From<Vec<I>> for Integers {
    fn from(values: Vec<I>) -> Self {
        values[..].into()
    }
}
