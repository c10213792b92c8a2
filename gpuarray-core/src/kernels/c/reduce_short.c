// Folds a few elements for each output. A thread takes UNROLL outputs side by side, which keeps
// enough loads in flight and needs no local memory.

KERNEL void GA_GROUP_SIZE(THREADS) reduce_short(GA_PARAMS) {
  ga_index first = GA_SWEEP * (THREADS * UNROLL) + (ga_index)LID_0;
  ga_index left = (ga_index)p.outputs - first;
  write_element total[UNROLL];
  UNROLLED for (int u = 0; u < UNROLL; u++) total[u].argument = ga_identity();

#pragma unroll 1
  for (ga_index r = 0; r < (ga_index)p.length; r++) {
    read_element e[UNROLL];
    UNROLLED for (int u = 0; u < UNROLL; u++) {
      if (u * THREADS < left) read_load(&e[u], first + u * THREADS, r, GA_ARGS);
    }
    UNROLLED for (int u = 0; u < UNROLL; u++) {
      if (u * THREADS < left) {
        read_compute(&e[u], first + u * THREADS, r, GA_ARGS);
        read_store(&e[u], first + u * THREADS, r, GA_ARGS);
        total[u].argument = ga_combine(total[u].argument, e[u].result);
      }
    }
  }

  UNROLLED for (int u = 0; u < UNROLL; u++) {
    if (u * THREADS < left) {
      write_load(&total[u], first + u * THREADS, 0, GA_ARGS);
      write_compute(&total[u], first + u * THREADS, 0, GA_ARGS);
      write_store(&total[u], first + u * THREADS, 0, GA_ARGS);
    }
  }
}
