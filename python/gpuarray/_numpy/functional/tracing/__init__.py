"""Runs a function that was written for one element or line on all of them at once.

The function is called with stand-ins, each of which holds its value for the whole batch. That must
not change the answer, so only what is known to be safe is allowed:

- `sandbox` rebuilds the function so that it reaches nothing with an effect, or with a state.
- `standin` has the syntax, `library` NumPy's functions, and `scalars` Python's numbers.
- `paths` follows both sides of each branch, and joins them with selects.

Anything else raises, and the caller falls back on calling the function for each element. So it does
where an element is in *doubt*: where Python would raise, or give what a dtype cannot hold.
"""
