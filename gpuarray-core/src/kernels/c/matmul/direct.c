// Matrix products with so few terms that the cache shares them out well enough. Neighbouring
// threads take neighbouring outputs, UNROLL each, and load STEP terms of every one at a time.

// Asking for only two groups on a compute unit leaves the registers for all those loads.
KERNEL void GA_GROUP_SIZE_SHARING(THREADS, 2) matmul_direct(GA_PARAMS) {
  ga_index first = (ga_index)GID_0 * (THREADS * UNROLL) + (ga_index)LID_0;
  ga_index count = p.count, depth = p.depth;
  if (first >= count) return;
  ga_index batch[UNROLL], row[UNROLL], column[UNROLL];
  ga_sum sums[UNROLL];
  UNROLLED for (int u = 0; u < UNROLL; u++) {
    // Past the end a thread repeats the last output, and stores nothing.
    ga_index i = WITHIN(first + u * THREADS, count);
    ga_index line = GA_DIVIDE(i, columns);
    batch[u] = GA_DIVIDE(line, rows);
    row[u] = line - batch[u] * (ga_index)p.rows;
    column[u] = i - line * (ga_index)p.columns;
    sums[u] = zero();
  }

#pragma unroll 1
  for (ga_index k = 0; k < (IS_ONE_STEP ? 1 : depth); k += STEP) {
    left_element a[STEP][UNROLL];
    right_element b[STEP][UNROLL];
    UNROLLED for (int s = 0; s < STEP; s++) {
      if (!ARE_STEPS_WHOLE && k + s >= depth) continue;
      UNROLLED for (int u = 0; u < UNROLL; u++) {
        left_load(&a[s][u], batch[u], row[u], k + s, GA_ARGS);
        right_load(&b[s][u], batch[u], column[u], k + s, GA_ARGS);
      }
    }
    GA_LOADS_FIRST();
    UNROLLED for (int s = 0; s < STEP; s++) {
      if (!ARE_STEPS_WHOLE && k + s >= depth) continue;
      UNROLLED for (int u = 0; u < UNROLL; u++) {
        left_compute(&a[s][u], batch[u], row[u], k + s, GA_ARGS);
        right_compute(&b[s][u], batch[u], column[u], k + s, GA_ARGS);
        sums[u] = multiply_add(a[s][u].result.v0, b[s][u].result.v0, sums[u]);
      }
    }
  }

  write_element e[UNROLL];
  UNROLLED for (int u = 0; u < UNROLL; u++) {
    if (first + u * THREADS >= count) continue;
    write_load(&e[u], batch[u], row[u], column[u], 0, GA_ARGS);
  }
  UNROLLED for (int u = 0; u < UNROLL; u++) {
    if (first + u * THREADS >= count) continue;
    e[u].argument.v0 = sums[u];
    write_compute(&e[u], batch[u], row[u], column[u], 0, GA_ARGS);
    write_store(&e[u], batch[u], row[u], column[u], 0, GA_ARGS);
  }
}
