"""Statistics, sorting and sets."""

CALLS: dict[str, str] = {
    "nanmedian": "xp.nanmedian(holes)",
    "nanmedian of rows": "xp.nanmedian(m, axis=1)",
    "nancumprod": "xp.nancumprod(holes)",
    "nanargmax": "xp.nanargmax(holes)",
    "quantile, hazen": "xp.quantile(x, [0.1, 0.5, 0.9], method='hazen')",
    "average": "xp.average(x, weights=p)",
    "ptp": "xp.ptp(x)",
    "mean in int64": "xp.mean(i, dtype='i8')",
    "histogram2d": "xp.histogram2d(x, y, bins=100)",
    "histogramdd": "xp.histogramdd([x, y, p], bins=20, weights=p)",
    "digitize": "xp.digitize(x, xp.linspace(-3, 3, 100))",
    "lexsort": "xp.lexsort(xp.stack([i, j]))",
    "sort_complex": "xp.sort_complex(x)",
    "unique": "xp.unique(holes)",
    "union1d": "xp.union1d(x, y)",
    "intersect1d": "xp.intersect1d(i, j, return_indices=True)",
    "setdiff1d": "xp.setdiff1d(x, y)",
    "setxor1d": "xp.setxor1d(x, y)",
}
