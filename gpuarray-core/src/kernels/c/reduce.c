// Folds each output's elements. A group takes p.width outputs and one of p.splits stretches of
// their elements, with p.lanes threads on each output. The order of additions depends only on
// those numbers, so every run gives the same bits.

// Folds UNROLL elements as a tree. In a whole batch the compiler knows how many elements each
// side of a combine holds, which removes the divisions from a variance.
WITHIN_KERNEL ga_state fold_batch(
    bool whole, ga_index output, ga_index first, ga_index step, ga_index end, GA_PARAMS) {
  read_element e[UNROLL];
  UNROLLED for (int u = 0; u < UNROLL; u++) {
    if (whole || first + u * step < end) read_load(&e[u], output, first + u * step, GA_ARGS);
  }
  GA_LOADS_FIRST();
  UNROLLED for (int u = 0; u < UNROLL; u++) {
    if (whole || first + u * step < end) {
      read_compute(&e[u], output, first + u * step, GA_ARGS);
    } else {
      e[u].result = ga_identity();
    }
  }
  // A gather cannot move above a store, so stores in between would have each wait for the last.
  UNROLLED for (int u = 0; u < UNROLL; u++) {
    if (whole || first + u * step < end) read_store(&e[u], output, first + u * step, GA_ARGS);
  }
  UNROLLED for (int k = 0; k < UNROLL - 1; k++) {
    // The slots are a queue: each combine takes the two oldest and appends one.
    e[k % UNROLL].result = ga_combine(e[2 * k % UNROLL].result, e[(2 * k + 1) % UNROLL].result);
  }
  return e[(2 * UNROLL - 2) % UNROLL].result;
}

KERNEL void GA_GROUP_SIZE(THREADS) reduce(GA_PARAMS) {
  LOCAL_MEM ga_state handed_over[THREADS];
  ga_index group = GA_SWEEP;
  int thread = LID_0, lanes = p.lanes, width = p.width;
  // Neighbouring threads and groups take neighbours in memory.
#if ALONG_ROWS
  int column = GA_DIVIDE(thread, lanes), lane = thread - column * lanes, lane_distance = 1;
  ga_index tile = GA_DIVIDE(group, splits), split = group - tile * (ga_index)p.splits;
#else
  int lane = GA_DIVIDE(thread, width), column = thread - lane * width, lane_distance = width;
  ga_index split = GA_DIVIDE(group, tiles), tile = group - split * (ga_index)p.tiles;
#endif
  ga_index output = tile * width + column;
  bool active = output < (ga_index)p.outputs && lane < lanes && column < width;

  ga_state state = ga_identity();
  if (active) {
    ga_index start = split * (ga_index)p.span, left = (ga_index)p.length - start;
    ga_index end = start + (left < (ga_index)p.span ? left : (ga_index)p.span);
    ga_index r = start + lane;
    // All lanes agree on whether a batch is whole, or a warp would wait for both kinds in turn.
    ga_index last = UNROLL == 1 ? end - 1 : end + lane - UNROLL * lanes;
#pragma unroll 1
    for (; r <= last; r += UNROLL * lanes) {
      state = ga_combine(state, fold_batch(true, output, r, lanes, end, GA_ARGS));
    }
#if IS_LONG && UNROLL > 1
    // Few elements are left over from a long line, and a plain loop compiles much faster.
#pragma unroll 1
    for (; r < end; r += lanes) {
      read_element e;
      read_load(&e, output, r, GA_ARGS);
      read_compute(&e, output, r, GA_ARGS);
      read_store(&e, output, r, GA_ARGS);
      state = ga_combine(state, e.result);
    }
#elif UNROLL > 1
    if (r < end) state = ga_combine(state, fold_batch(false, output, r, lanes, end, GA_ARGS));
#endif
  }

  // Each slot is written once, so a step needs only one barrier. That also keeps the loads ahead of
  // the store, which may put a single total over one of its elements.
  for (int staying = p.first_staying; staying > 0; staying >>= 1) {
    if (active && lane >= staying && lane < 2 * staying) handed_over[thread] = state;
    ga_global_barrier();
    if (active && lane < staying && lane + staying < lanes) {
      state = ga_combine(state, handed_over[thread + staying * lane_distance]);
    }
  }

  if (active && lane == 0) {
    write_element total;
    total.argument = state;
    write_load(&total, output, split, GA_ARGS);
    write_compute(&total, output, split, GA_ARGS);
    write_store(&total, output, split, GA_ARGS);
  }
}
