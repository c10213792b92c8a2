// What the launches that sum segments share. In the list of items, the end of segment s follows its
// terms and the earlier ends. `starts` has, for each tile, the first segment that has not yet ended.

// Adds `term` to `total` for each `k` up to `end`, in blocks of 16 and blocks of those, which keeps
// the rounding error of a long sum small.
#define ADD_IN_BLOCKS(total, type, k, end, term)                                     \
  while (k < end) {                                                                  \
    ga_state of_blocks = ga_identity();                                              \
    for (int block = 0; block < 16 && k < end; block++) {                            \
      ga_state of_terms = ga_identity();                                             \
      type stop = end - k < 16 ? end : k + 16;                                       \
      _Pragma("unroll 8") for (; k < stop; k++) of_terms = ga_combine(of_terms, term); \
      of_blocks = ga_combine(of_blocks, of_terms);                                   \
    }                                                                                \
    total = ga_combine(total, of_blocks);                                            \
  }

WITHIN_KERNEL ga_long clamped(ga_long i, ga_long least, ga_long most) {
  return i < least ? least : i < most ? i : most;
}

WITHIN_KERNEL ga_long pointer(ga_long i, GA_PARAMS) {
  bound_element e;
  bound_load(&e, i, GA_ARGS);
  bound_compute(&e, i, GA_ARGS);
  return clamped(e.result.v0, 0, p.terms);
}

WITHIN_KERNEL ga_long first_segment(ga_long tile, GA_PARAMS) {
  return tile == 0 ? 0 : tile == (ga_long)p.tiles ? (ga_long)p.count : starts[tile];
}

