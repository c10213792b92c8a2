// Runs a stage on every element of some rows. A thread takes one column of a band of UNROLL rows,
// so it finds its place once, and what depends on the column alone is loaded and computed once.
// Neighbouring rows of a stencil meet in its cache. The rows below the last band come last, an
// element a thread.

KERNEL void GA_GROUP_SIZE(THREADS) map_bands(GA_PARAMS) {
  ga_index place = GA_SWEEP * THREADS + (ga_index)LID_0;
  ga_index band = GA_DIVIDE(place, width), column = place - band * (ga_index)p.width;
  ga_index bands = p.bands;
  if (band < bands) {
    main_element e[UNROLL];
    ga_index top = band * UNROLL;
    UNROLLED for (int u = 0; u < UNROLL; u++) main_load(&e[u], top + u, column, GA_ARGS);
    GA_LOADS_FIRST();
    UNROLLED for (int u = 0; u < UNROLL; u++) main_compute(&e[u], top + u, column, GA_ARGS);
    UNROLLED for (int u = 0; u < UNROLL; u++) main_store(&e[u], top + u, column, GA_ARGS);
    return;
  }
  ga_index row = bands * (UNROLL - 1) + band;
  if (row < (ga_index)p.rows) {
    main_element e;
    main_load(&e, row, column, GA_ARGS);
    main_compute(&e, row, column, GA_ARGS);
    main_store(&e, row, column, GA_ARGS);
  }
}
