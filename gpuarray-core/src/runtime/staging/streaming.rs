//! A copy for memory that a device, not this core, reads next.

/// Smaller copies fit a core's cache, and gain nothing.
#[cfg(any(test, target_arch = "x86_64"))]
pub(super) const LEAST_STREAMED: usize = 128 << 10;

/// As `copy_from_slice`, but it writes past the caches where it can. Uploads of a few MiB take
/// twice as long through them.
pub(super) fn copy_for_device(to: &mut [u8], from: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    if to.len() >= LEAST_STREAMED {
        return stream(to, from);
    }
    to.copy_from_slice(from);
}

/// In assembly, since the intrinsics are 30 times slower in a debug build.
#[cfg(target_arch = "x86_64")]
fn stream(to: &mut [u8], from: &[u8]) {
    assert!(to.len() == from.len() && to.len() >= LEAST_STREAMED);
    let start = to.as_ptr().addr().wrapping_neg() % 16;
    let end = to.len() - (to.len() - start) % 16;
    to[..start].copy_from_slice(&from[..start]);
    to[end..].copy_from_slice(&from[end..]);
    // SAFETY: every x86-64 has SSE2. `start..end` lies in both slices, is not empty, and is whole
    // aligned vectors of `to`. The fence orders the stores before whatever follows.
    unsafe {
        std::arch::asm!(
            "2:",
            "movdqu {vector}, [{from} + {at}]",
            "movntdq [{to} + {at}], {vector}",
            "add {at}, 16",
            "cmp {at}, {end}",
            "jb 2b",
            "sfence",
            from = in(reg) from.as_ptr(),
            to = in(reg) to.as_mut_ptr(),
            at = inout(reg) start => _,
            end = in(reg) end,
            vector = out(xmm_reg) _,
            options(nostack),
        );
    }
}
