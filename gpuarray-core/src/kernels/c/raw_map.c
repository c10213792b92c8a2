// Runs a user's C on every element, between a stage that loads and a stage that stores.

// Defined after this file, along with the user's text.
WITHIN_KERNEL void ga_apply(ga_in_element* in, ga_out_element* out);

KERNEL void GA_GROUP_SIZE(THREADS) ga_raw_map(GA_PARAMS) {
  ga_index first = (ga_index)GID_0 * (THREADS * UNROLL) + (ga_index)LID_0, count = p.count;
  ga_in_element in[UNROLL];
  // Beyond the end a thread loads the last element, so that no branch parts its loads.
  UNROLLED for (int u = 0; u < UNROLL; u++) {
    ga_index i = first + u * THREADS;
    ga_in_load(&in[u], i < count ? i : count - 1, GA_ARGS);
  }
  GA_LOADS_FIRST();
  UNROLLED for (int u = 0; u < UNROLL; u++) {
    ga_index i = first + u * THREADS;
    if (i < count) {
      ga_out_element out;
      ga_in_compute(&in[u], i, GA_ARGS);
      ga_apply(&in[u], &out);
      ga_out_compute(&out, i, GA_ARGS);
      ga_out_store(&out, i, GA_ARGS);
    }
  }
}
