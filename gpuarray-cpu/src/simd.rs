//! Loops over lanes, with vector instructions that are picked at run time.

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

/// Runs `$body` with `$lane` counting the elements of the slices, which are cut to the shortest.
/// Those before the semicolon are written.
///
/// A dependent crate's debug build leaves us unoptimised. There iterators cost a dozen calls for each
/// element, and this costs none. It is also far less to compile.
macro_rules! for_lanes {
    ($lane:ident in $($out:ident),* $(; $($slice:ident),*)? => $body:block) => {{
        let count = usize::MAX $(.min($out.len()))* $($(.min($slice.len()))*)?;
        $(let $out = &mut $out[..count];)*
        $($(let $slice = &$slice[..count];)*)?
        let mut $lane = 0;
        while $lane < count {
            $body
            $lane += 1;
        }
    }};
}
pub(crate) use for_lanes;

/// Asks for the cache line at `address`, which will soon be read.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has it, and it cannot fault at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
}
