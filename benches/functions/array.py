"""The methods of the array class."""

CALLS = {"byteswap": "x.byteswap()", "byteswap of f32": "f.byteswap()"}
