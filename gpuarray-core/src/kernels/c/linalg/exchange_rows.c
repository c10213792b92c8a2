// Applies a run of pivots to each column but those of the panel that chose them. A thread takes a column.
KERNEL void GA_GROUP_SIZE(THREADS) exchange_rows(GA_PARAMS) {
  ga_ulong item = (ga_ulong)GID_0 * THREADS + LID_0;
  if (item >= p.items) return;
  ga_ulong matrix = item / p.columns, j = item - matrix * p.columns;
  if (j >= p.first) j += p.skipped;
  GLOBAL_MEM ga_number* column = all_a + matrix * p.a_step + j * p.rows;
  for (int k = p.first; k < (int)p.end; k++) {
    int row = pivots[matrix * p.rows + k] - 1;
    ga_number x = column[k], y = column[row];
    column[k] = y;
    column[row] = x;
  }
}
