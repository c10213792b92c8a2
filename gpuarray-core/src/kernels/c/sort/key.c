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

#define WRITE_SORTED(value, index, line, place) \
  do {                                          \
    write_element out;                          \
    out.argument.v0 = value;                    \
    out.argument.v1 = index;                    \
    write_load(&out, line, place, GA_ARGS);     \
    write_compute(&out, line, place, GA_ARGS);  \
    write_store(&out, line, place, GA_ARGS);    \
  } while (0)

