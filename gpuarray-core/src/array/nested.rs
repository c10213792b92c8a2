//! Rust's nested lists, as a shape and elements.

use std::slice;

use crate::dtype::{DType, Element};
use crate::error::{Result, bail};
use crate::layout::Dims;
use crate::runtime::host;

/// An [`Element`], or Rust arrays, slices and `Vec`s of them, nested to any depth: `2.5`,
/// `[[1, 2], [3, 4]]` or a `&Vec<Vec<f32>>`.
#[diagnostic::on_unimplemented(
    message = "an array cannot be made from `{Self}`",
    note = "it takes numbers or `bool`s, alone or in nested arrays, slices and `Vec`s",
    note = "for references to numbers, use `.copied()`; to join `Array`s, use `gpuarray::stack`"
)]
pub trait Nested: Level {}

#[diagnostic::do_not_recommend]
impl<T: Element> Nested for T {}

/// One level of nesting. Users cannot name it, which seals `Nested`.
pub trait Level: Sized {
    /// The dtype of the innermost level.
    const ELEMENTS: DType;

    /// Appends the extents of this level and those within, going by the `first` list of each.
    fn measure(first: Option<&Self>, shape: &mut Dims);

    /// Hands `sink` the bytes of `items` in C order, as long as each has `shape`.
    fn walk(items: &[Self], shape: &[usize], sink: &mut dyn FnMut(&[u8])) -> Result<(), Ragged>;
}

/// A list of another length than the first at its level.
pub struct Ragged {
    /// From the innermost index to the outermost.
    path: Vec<usize>,
    length: usize,
}

impl<T: Element> Level for T {
    const ELEMENTS: DType = T::DTYPE;

    fn measure(_: Option<&Self>, _: &mut Dims) {}

    fn walk(items: &[Self], _: &[usize], sink: &mut dyn FnMut(&[u8])) -> Result<(), Ragged> {
        sink(T::as_bytes(items));
        Ok(())
    }
}

macro_rules! lists {
    ($([$($length:ident)?] $list:ty),*) => {$(
        impl<N: Nested $(, const $length: usize)?> Nested for $list {}

        impl<N: Nested $(, const $length: usize)?> Level for $list {
            const ELEMENTS: DType = N::ELEMENTS;

            fn measure(first: Option<&Self>, shape: &mut Dims) {
                shape.push(first.map_or(0 $(+ $length)?, |list| list.len()));
                N::measure(first.and_then(|list| list.first()), shape);
            }

            fn walk(
                items: &[Self],
                shape: &[usize],
                sink: &mut dyn FnMut(&[u8]),
            ) -> Result<(), Ragged> {
                for (position, list) in items.iter().enumerate() {
                    if list.len() != shape[0] {
                        return Err(Ragged { path: vec![position], length: list.len() });
                    }
                    if let Err(mut ragged) = N::walk(&list[..], &shape[1..], sink) {
                        ragged.path.push(position);
                        return Err(ragged);
                    }
                }
                Ok(())
            }
        }
    )*};
}
lists!([L] [N; L], [L] &[N; L], [] &[N], [] &mut [N], [] Vec<N>, [] &Vec<N>, [] Box<[N]>);

/// Elements on the host, in C order.
pub struct HostArray {
    pub(crate) dtype: DType,
    pub(crate) shape: Dims,
    pub(crate) bytes: Vec<u8>,
}

type Walk<'a> = &'a dyn Fn(&[usize], &mut dyn FnMut(&[u8])) -> Result<(), Ragged>;

impl HostArray {
    pub(crate) fn from_nested<N: Nested>(nested: &N) -> Result<Self> {
        let mut shape = Dims::new();
        N::measure(Some(nested), &mut shape);
        Self::gather(N::ELEMENTS, shape, &|shape, sink| {
            N::walk(slice::from_ref(nested), shape, sink)
        })
    }

    fn gather(dtype: DType, shape: Dims, walk: Walk) -> Result<Self> {
        // Lengths are checked first, since a long first row could claim any amount of memory.
        let mut size = 0usize;
        let mut count = |part: &[u8]| size = size.saturating_add(part.len());
        if let Err(Ragged { mut path, length }) = walk(&shape, &mut count) {
            path.pop();
            let at: String = path.iter().rev().map(|position| format!("[{position}]")).collect();
            let (first, wanted) = ("[0]".repeat(path.len()), shape[path.len()]);
            bail!(
                Shape,
                "the lists are ragged: {at} has length {length}, but {first} has length {wanted}; \
                 pad them to one length"
            );
        }
        let mut bytes = Vec::new();
        host::reserve(&mut bytes, size)?;
        let walked = walk(&shape, &mut |part| bytes.extend_from_slice(part));
        assert!(walked.is_ok(), "the lengths have been checked");
        Ok(Self { dtype, shape, bytes })
    }
}
