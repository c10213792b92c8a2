// Runs a stage whose staged inputs are contiguous along y while the rest is contiguous along x.
// A group reads a square of those inputs along y, and turns it in local memory.

#define ROWS (THREADS / SIDE)
#define STEPS (SIDE / ROWS)

KERNEL void GA_GROUP_SIZE(THREADS) transpose(GA_PARAMS) {
  // The odd row length spreads a column over the memory banks.
  LOCAL_MEM main_staged square[SIDE][SIDE + 1];
  ga_index group = GID_0;
  ga_index band = GA_DIVIDE(group, across), batch = GA_DIVIDE(band, down);
  ga_index x0 = (group - band * (ga_index)p.across) * SIDE;
  ga_index y0 = (band - batch * (ga_index)p.down) * SIDE;
  ga_index columns = (ga_index)p.width - x0, rows = (ga_index)p.height - y0;
  ga_uint thread = LID_0;
  int lane = thread % SIDE, first = thread / SIDE;

  main_element e[STEPS];
  UNROLLED for (int s = 0; s < STEPS; s++) {
    int k = first + s * ROWS;
    if (lane < rows && k < columns) main_load_staged(&e[s], batch, y0 + lane, x0 + k, GA_ARGS);
    if (lane < columns && k < rows) main_load(&e[s], batch, y0 + k, x0 + lane, GA_ARGS);
  }
  UNROLLED for (int s = 0; s < STEPS; s++) {
    int k = first + s * ROWS;
    if (lane < rows && k < columns) square[k][lane] = e[s].staged;
  }
  local_barrier();
  UNROLLED for (int s = 0; s < STEPS; s++) {
    int k = first + s * ROWS;
    if (lane < columns && k < rows) {
      e[s].staged = square[lane][k];
      main_compute(&e[s], batch, y0 + k, x0 + lane, GA_ARGS);
      main_store(&e[s], batch, y0 + k, x0 + lane, GA_ARGS);
    }
  }
}
