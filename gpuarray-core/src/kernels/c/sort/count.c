// Counts the digits in one of a line's p.stretches stretches of p.span elements. With ALL_BYTES it
// adds to counts[line][byte][digit], and otherwise sets counts[line][stretch][digit] for p.pass.

#define BYTES (ALL_BYTES ? KEY_BYTES : 1)
#define BATCH 8

KERNEL void GA_GROUP_SIZE(THREADS) sort_count(GA_PARAMS) {
  LOCAL_MEM ga_uint seen[BYTES * DIGITS];
  int thread = LID_0;
  ga_index group = GID_0, line = GA_DIVIDE(group, stretches);
  ga_index start = (group - line * (ga_index)p.stretches) * (ga_index)p.span;
  int count = LESSER(p.length - start, p.span);
  for (int k = thread; k < BYTES * DIGITS; k += THREADS) seen[k] = 0;
  local_barrier();

#pragma unroll 1
  for (int first = thread; first < count; first += BATCH * THREADS) {
    read_element e[BATCH];
    UNROLLED for (int u = 0; u < BATCH; u++) {
      read_load(&e[u], line, start + LESSER(first + u * THREADS, count - 1), GA_ARGS);
    }
    GA_LOADS_FIRST();
    UNROLLED for (int u = 0; u < BATCH; u++) {
      if (first + u * THREADS < count) {
        read_compute(&e[u], line, start + first + u * THREADS, GA_ARGS);
        UNROLLED for (int b = 0; b < BYTES; b++) {
          ga_uint digit = digit_of(e[u].result.v0, ALL_BYTES ? b : (int)p.pass, GA_ARGS);
          atom_add_Il(&seen[b * DIGITS + digit], 1);
        }
      }
    }
  }
  local_barrier();

  for (int k = thread; k < BYTES * DIGITS; k += THREADS) {
#if ALL_BYTES
    if (seen[k] != 0) atom_add_Ig(&counts[(ga_long)line * (BYTES * DIGITS) + k], seen[k]);
#else
    counts[(ga_long)group * DIGITS + k] = seen[k];
#endif
  }
}
