// A group takes a tile of items and a band of columns. It loads the tile's terms into local memory,
// and each thread then sums a column of a segment. The segment that the tile leaves open goes to
// `carries`.

#define TILE (THREADS * RUN)

#if HAS_TABLE
WITHIN_KERNEL ga_long row_offset(ga_ulong row, GA_PARAMS) {
  return p.table_offset + (row < p.last_row ? row : p.last_row) * p.width;
}
#endif

KERNEL void GA_GROUP_SIZE(THREADS) segment_sums(GA_PARAMS) {
  LOCAL_MEM ga_state values[TILE];
  ga_index group = GID_0, tile = GA_DIVIDE(group, bands);
  ga_long first_column = (ga_long)(group - tile * (ga_index)p.bands) * (ga_long)p.band;
  ga_long first = first_segment(tile, GA_ARGS), open = first_segment(tile + 1, GA_ARGS);
  int thread = LID_0, ended = clamped(open - first, 0, TILE);
  ga_long start = clamped((ga_long)tile * TILE - first, 0, p.terms);
  int loaded = clamped((ga_long)p.terms - start, 0, TILE - ended);

  // Past the end a thread repeats the last term, which costs less than a branch.
  term_element e[RUN];
  ga_index last = (ga_index)p.terms - 1, at[RUN];
  UNROLLED for (int u = 0; u < RUN; u++) {
    ga_index i = (ga_index)start + (u * THREADS + thread < loaded ? u * THREADS + thread : loaded);
    at[u] = i < last ? i : last;
    term_load(&e[u], at[u], GA_ARGS);
  }
  GA_LOADS_FIRST();
  UNROLLED for (int u = 0; u < RUN; u++) term_compute(&e[u], at[u], GA_ARGS);
#if IS_WIDE
  LOCAL_MEM ga_long rows[TILE];
  rows[thread] = row_offset(e[0].result.v1, GA_ARGS);
#elif HAS_TABLE
  ga_sum factors[RUN];
  UNROLLED for (int u = 0; u < RUN; u++) factors[u] = table[row_offset(e[u].result.v1, GA_ARGS) + first_column];
  GA_LOADS_FIRST();
  UNROLLED for (int u = 0; u < RUN; u++) e[u].result.v0 = multiply_add(e[u].result.v0, factors[u], zero());
#endif
  UNROLLED for (int u = 0; u < RUN; u++) values[u * THREADS + thread].v0 = e[u].result.v0;
  local_barrier();

#if !IS_WIDE
  // A long segment takes the sums of whole runs.
  LOCAL_MEM ga_state of_runs[THREADS];
  ga_state own = values[thread * RUN];
  UNROLLED for (int u = 1; u < RUN; u++) own = ga_combine(own, values[thread * RUN + u]);
  of_runs[thread] = own;
  local_barrier();
#endif

  int band = IS_WIDE ? p.band : 1, outputs = (ended + (open < (ga_long)p.count)) * band;
#pragma unroll 1
  for (int output = thread; output < outputs; output += THREADS) {
    int nth = IS_WIDE ? GA_DIVIDE(output, band) : output;
    ga_long segment = clamped(first + nth, 0, (ga_long)p.count - 1);
    ga_long column = first_column + (output - nth * band);
    if (column >= (ga_long)p.width) continue;
    int k = clamped(pointer(segment, GA_ARGS) - start, 0, loaded);
    int end = clamped(pointer(segment + 1, GA_ARGS) - start, 0, loaded);
    ga_state total = ga_identity();
#if IS_WIDE
#pragma unroll 4
    for (; k < end; k++) total.v0 = multiply_add(values[k].v0, table[rows[k] + column], total.v0);
#else
    if (end - k >= 2 * RUN) {
      int run = (k + RUN - 1) / RUN;
      for (; k < run * RUN; k++) total = ga_combine(total, values[k]);
      int whole_runs = end / RUN;
      ADD_IN_BLOCKS(total, int, run, whole_runs, of_runs[run])
      k = whole_runs * RUN;
    }
    for (; k < end; k++) total = ga_combine(total, values[k]);
#endif
    if (nth < ended) sums[segment * (ga_long)p.width + column] = total.v0;
    else carries[tile * (ga_long)p.width + column] = total.v0;
  }
}
