//! Arguments for which NumPy takes an integer or a sequence of them.

use smallvec::SmallVec;

/// Any primitive integer, so that callers need no casts. Users cannot name it.
pub trait Integer: Copy {
    /// The exact value.
    fn to_i128(self) -> i128;

    /// The value, saturated, for a use in which anything too large for `isize` is out of range.
    #[inline]
    fn to_isize(self) -> isize {
        self.to_i128().clamp(isize::MIN as i128, isize::MAX as i128) as isize
    }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Integer for $type {
            #[inline]
            fn to_i128(self) -> i128 {
                self as i128
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// An integer of any type, so that those of a tuple can share a list.
#[derive(Clone, Copy)]
pub(super) struct Exact(i128);

impl Exact {
    pub fn of(value: impl Integer) -> Self {
        Self(value.to_i128())
    }
}

impl Integer for Exact {
    #[inline]
    fn to_i128(self) -> i128 {
        self.0
    }
}

/// Lets slices, arrays, vectors and tuples of integers become `$type`, through its `from_list`.
macro_rules! from_lists {
    ($type:ty) => {
        from_lists!($type: [] &[I], [] Vec<I>, [] &Vec<I>, [N] [I; N], [N] &[I; N]);
        from_lists!($type; () (a: A) (a: A, b: B) (a: A, b: B, c: C) (a: A, b: B, c: C, d: D)
            (a: A, b: B, c: C, d: D, e: E) (a: A, b: B, c: C, d: D, e: E, f: F));
    };
    ($type:ty; $(($($value:ident: $I:ident),*))*) => {$(
        impl<$($I: Integer),*> From<($($I,)*)> for $type {
            fn from(($($value,)*): ($($I,)*)) -> Self {
                let list: &[super::integers::Exact] = &[$(super::integers::Exact::of($value)),*];
                Self::from_list(list)
            }
        }
    )*};
    ($type:ty: $([$($length:ident)?] $list:ty),*) => {$(
        impl<I: Integer $(, const $length: usize)?> From<$list> for $type {
            fn from(list: $list) -> Self {
                Self::from_list(&list[..])
            }
        }
    )*};
}
pub(super) use from_lists;

/// One integer (`3`) or a list of them (`[1, -2]`, `(1, -2)`, a slice or a `Vec`), of any integer type.
#[derive(Clone, Debug)]
pub struct Integers {
    pub(crate) values: SmallVec<[i128; 4]>,
    /// Tells `[3]` from `3`.
    pub(crate) is_list: bool,
}

impl Integers {
    fn from_list(list: &[impl Integer]) -> Self {
        Self { values: list.iter().map(|value| value.to_i128()).collect(), is_list: true }
    }
}

from_lists!(Integers);

impl<I: Integer> From<I> for Integers {
    fn from(value: I) -> Self {
        Self { is_list: false, ..[value].into() }
    }
}
