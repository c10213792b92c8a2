//! Picks vector instructions at run time.

/// Evaluates `$work` in a copy that is compiled for the processor's widest vectors, if the constant
/// `$is_hot` holds. Only what is inlined into `$work` gains. Rust neither contracts nor reorders
/// arithmetic, so every copy gives the same bits. A debug build vectorises nothing, and has no
/// copies.
macro_rules! vectorised {
    ($work:expr) => {
        $crate::simd::vectorised!(true, $work)
    };
    ($is_hot:expr, $work:expr) => {
        if const { $is_hot && !cfg!(debug_assertions) } {
            $crate::simd::dispatch(
                #[inline(always)]
                || $work,
            )
        } else {
            $work
        }
    };
}
pub(crate) use vectorised;

/// Asking for `FnOnce` makes the closure one. Any other kind is called through a shim, which the
/// compiler may decline to inline.
#[inline(always)]
pub(crate) fn dispatch<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
