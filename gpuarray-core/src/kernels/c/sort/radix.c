// What both kinds of radix pass share. The last tile of a line is padded with the greatest digit,
// which a stable pass leaves at the end.

#define TILE (THREADS * RUN)

// Where the element `e`, which was read at `place`, stood before the first pass.
#if READS_INDICES
#define INDEX_OF(e, place) (e).result.v1
#else
#define INDEX_OF(e, place) (place)
#endif

// Reads RUN elements, `step` apart from the slot `first`, of a tile that has `count`.
WITHIN_KERNEL void read_run(
    read_element* e, ga_index line, ga_index start, int count, int first, int step, GA_PARAMS) {
  if (count == TILE) {
    UNROLLED for (int u = 0; u < RUN; u++) {
      read_load(&e[u], line, start + first + u * step, GA_ARGS);
    }
  } else {
    UNROLLED for (int u = 0; u < RUN; u++) {
      read_load(&e[u], line, start + LESSER(first + u * step, count - 1), GA_ARGS);
    }
  }
  GA_LOADS_FIRST();
  UNROLLED for (int u = 0; u < RUN; u++) {
    read_compute(&e[u], line, start + LESSER(first + u * step, count - 1), GA_ARGS);
  }
}

