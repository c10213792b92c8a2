// Counts the digits in one of a line's p.stretches stretches of p.span elements. With ALL_BYTES it
// adds to the counts of `chained.c`, and otherwise sets counts[line][stretch][digit] for p.pass.
// With SKIPS, the first count also notes in `varies` where keys differ from the line's first.

#define BYTES (ALL_BYTES ? KEY_BYTES : 1)
#define BATCH 8

#if SKIPS
#define HIGHEST_BYTE ((ga_ulong)255 << 8 * (KEY_BYTES - 1))

// `key`, with its lower bytes flipped if its highest bit is set.
WITHIN_KERNEL ga_ulong folded(ga_ulong key) {
  return key ^ (-(key >> (8 * KEY_BYTES - 1)) & ~HIGHEST_BYTE);
}
#endif

KERNEL void GA_GROUP_SIZE(THREADS) sort_count(GA_PARAMS) {
  LOCAL_MEM ga_uint seen[BYTES * DIGITS];
  int thread = LID_0;
  ga_index group = GID_0, line = GA_DIVIDE(group, stretches);
  ga_index start = (group - line * (ga_index)p.stretches) * (ga_index)p.span;
  int count = LESSER(p.length - start, p.span);
  int byte = byte_of_pass(p.pass, varies);
  if (byte < 0) count = 0;
  for (int k = thread; k < BYTES * DIGITS; k += THREADS) seen[k] = 0;
#if SKIPS
  LOCAL_MEM ga_uint varying;
  if (thread == 0) varying = 0;
  read_element head;
  read_load(&head, line, 0, GA_ARGS);
  read_compute(&head, line, 0, GA_ARGS);
  ga_ulong first_key = ordered(head.result.v0, GA_ARGS).result.v0, differences[2] = {0, 0};
#endif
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
          ga_uint digit = digit_of(e[u].result.v0, ALL_BYTES ? b : byte, GA_ARGS);
          atom_add_Il(&seen[b * DIGITS + digit], 1);
        }
#if SKIPS
        ga_ulong key = ordered(e[u].result.v0, GA_ARGS).result.v0;
        differences[0] |= key ^ first_key;
        differences[1] |= folded(key) ^ folded(first_key);
#endif
      }
    }
  }
#if SKIPS
  ga_uint bits = 0;
  UNROLLED for (int k = 0; k < 2 * KEY_BYTES; k++) {
    bits |= (ga_uint)((differences[k / KEY_BYTES] >> 8 * (k % KEY_BYTES) & 255) != 0) << k;
  }
  atom_or_Il(&varying, bits);
#endif
  local_barrier();

#if SKIPS
  if (p.pass == 0 && thread < 2 * KEY_BYTES && (varying >> thread & 1)) atom_add_Ig(&varies[thread], 1);
#endif
  for (int k = thread; k < BYTES * DIGITS; k += THREADS) {
#if ALL_BYTES
    if (seen[k] != 0) atom_add_Ig(&counts[DIGITS + (ga_long)line * (BYTES * DIGITS) + k], seen[k]);
#else
    counts[(ga_long)group * DIGITS + k] = seen[k];
#endif
  }
}
