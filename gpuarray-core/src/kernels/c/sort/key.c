// What every sorting kernel shares: an element's key, and the way out for a sorted one.

#define DIGITS 256
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

// The key is in `.result`.
WITHIN_KERNEL order_element ordered(sort_value value, GA_PARAMS) {
  order_element e;
  e.argument.v0 = value;
  order_compute(&e, 0, GA_ARGS);
  return e;
}

// A byte of the key, counting from the lowest.
WITHIN_KERNEL ga_uint digit_of(sort_value value, int pass, GA_PARAMS) {
  order_element e = ordered(value, GA_ARGS);
#if KEY_BYTES == 16
  return (ga_uint)((pass < 8 ? e.result.v1 : e.result.v0) >> 8 * (pass & 7)) & 255;
#else
  return (ga_uint)(e.result.v0 >> 8 * pass) & 255;
#endif
}

#ifdef SKIPS
// The byte that `pass` sorts by, or -1 if it has nothing to do. The first pass takes the lowest byte
// and finds which others vary. The last pass takes the highest of those. Passes in between are
// skipped in pairs, since the buffers take turns, so one byte may be sorted needlessly.
//
// varies[0][byte] is set if keys differ there, and varies[1][byte] if they do so other than by
// following their highest bit, as the upper bytes of small signed numbers do.
WITHIN_KERNEL int byte_of_pass(int pass, GLOBAL_MEM const ga_uint* varies) {
  if (!SKIPS || pass == 0) return pass;
  ga_uint chosen = 1;
  UNROLLED for (int b = 1; b < KEY_BYTES; b++) {
    chosen |= (ga_uint)((varies[b] != 0) & (varies[KEY_BYTES + b] != 0)) << b;
  }
  if (ga_popcount(chosen) % 2 == 1) chosen |= chosen + 1;
  int last = ga_popcount(chosen) - 1, nth = pass == KEY_BYTES - 1 ? last : pass < last ? pass : -1;
  int byte = -1;
  UNROLLED for (int b = 1; b < KEY_BYTES; b++) {
    if (ga_popcount(chosen & ((1u << b) - 1)) == nth && (chosen >> b & 1)) byte = b;
  }
  return byte;
}
#endif

#define WRITE_SORTED(value, index, line, place) \
  do {                                          \
    write_element out;                          \
    out.argument.v0 = value;                    \
    out.argument.v1 = index;                    \
    write_load(&out, line, place, GA_ARGS);     \
    write_compute(&out, line, place, GA_ARGS);  \
    write_store(&out, line, place, GA_ARGS);    \
  } while (0)

