"""Making, rearranging and padding arrays."""

_WINDOWS = "xp.lib.stride_tricks.sliding_window_view"

CALLS: dict[str, str] = {
    "sliding_window_view, mean of 20": f"{_WINDOWS}(x, 20).mean(axis=-1)",
    "sliding_window_view, max of 3 x 3": f"{_WINDOWS}(m, (3, 3)).max(axis=(-2, -1))",
    "pad, linear_ramp": "xp.pad(m, 8, 'linear_ramp')",
    "pad, mean": "xp.pad(m, 8, 'mean')",
    "pad, maximum": "xp.pad(m, 8, 'maximum', stat_length=4)",
    "pad, odd reflect": "xp.pad(m, 8, 'reflect', reflect_type='odd')",
    "vander": "xp.vander(x[: n // 8], 8)",
    "choose": "xp.choose(i, xp.stack([x, y, p]), mode='wrap')",
    "resize": "xp.resize(x[:1001], n)",
    "trim_zeros": "xp.trim_zeros(x)",
    "asarray_chkfinite": "xp.asarray_chkfinite(x)",
    "array_equiv": "xp.array_equiv(m, m[0])",
    "putmask": "(c := x.copy(), xp.putmask(c, mask, y[:1001]))[0]",
    "place": "(c := x.copy(), xp.place(c, mask, y))[0]",
    "delete": "xp.delete(x, i)",
    "mask_indices": "xp.mask_indices(3000, xp.triu)",
}
