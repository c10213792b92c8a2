"""Elementwise functions, and the methods of ufuncs."""

CALLS: dict[str, str] = {
    "gcd": "xp.gcd(i, j)",
    "lcm": "xp.lcm(i, j)",
    "frexp": "xp.frexp(x)",
    "ldexp": "xp.ldexp(x, i)",
    "modf": "xp.modf(x)",
    "divmod": "xp.divmod(x, y)",
    "logaddexp2": "xp.logaddexp2(x, y)",
    "bitwise_count": "xp.bitwise_count(i)",
    "i0": "xp.i0(x)",
    "i0, f32": "xp.i0(f)",
    "sinc": "xp.sinc(x)",
    "heaviside": "xp.heaviside(x, y)",
    "float_power": "xp.float_power(p, f)",
    "packbits": "xp.packbits(mask)",
    "unpackbits": "xp.unpackbits(u)",
    "real_if_close": "xp.real_if_close(x + 0j)",
    "add.reduceat, short segments": "xp.add.reduceat(x, xp.arange(0, n, 10))",
    "add.reduceat, long segments": "xp.add.reduceat(x, xp.arange(0, n, 10_000))",
    "add.reduceat, rows": "xp.add.reduceat(m, xp.arange(0, 3000, 7))",
    "bitwise_or.at": "(lambda a: (xp.bitwise_or.at(a, i, j), a)[1])(xp.zeros(1000, i.dtype))",
}
