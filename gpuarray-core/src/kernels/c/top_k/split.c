// One step of a radix select over p.count keys of each line, which p.splits groups share. They are
// the chunk maxima if OF_MAXIMA, else the candidates. Step 0 clears the histograms, one step counts
// each byte of the keys, one tallies each split's winners, and the last lists them.

#define TALLY_STEP (KEY_BYTES + 1)

// The cut as `step` knows it: the one that the step before saved, narrowed by what that counted.
WITHIN_KERNEL top_cut cut_at(
    LOCAL_MEM_ARG top_workspace* w, int step, GLOBAL_MEM const ga_ulong* saved,
    GLOBAL_MEM const ga_uint* counted, GA_PARAMS) {
  top_cut cut = open_cut(p.k, p.count);
  if (step > 1) {
    saved += 4 * (step - 2);
    cut.low = saved[0], cut.high = saved[1], cut.wanted = saved[2], cut.tied = saved[3];
  }
  if (step > 1 && step <= TALLY_STEP && cut.tied != cut.wanted) {
    for (int bin = LID_0; bin < BINS; bin += THREADS) w->bins[bin] = counted[(step - 2) * BINS + bin];
    local_barrier();
    cut = narrow_cut(w, cut, 8 * (TALLY_STEP - step));
  }
  return cut;
}

KERNEL void GA_GROUP_SIZE(THREADS) top_k_split(GA_PARAMS) {
  LOCAL_MEM top_workspace w;
  LOCAL_MEM top_key keys[CAPACITY];
  ga_index group = GID_0;
  int thread = LID_0, step = p.step;
  if (step == 0) {
    for (int bin = thread; bin < KEY_BYTES * BINS; bin += THREADS) {
      histograms[(ga_long)group * KEY_BYTES * BINS + bin] = 0;
    }
  }
  ga_long line = GA_DIVIDE(group, splits);
  int split = group - line * p.splits;
  GLOBAL_MEM ga_uint* counted = histograms + line * KEY_BYTES * BINS;
  GLOBAL_MEM ga_ulong* saved = cuts + line * TALLY_STEP * 4;
  GLOBAL_MEM ga_uint* tally = tallies + line * p.splits * 2;

  top_cut cut = cut_at(&w, step, saved, counted, GA_ARGS);
  bool is_idle = step == 0 || (step < TALLY_STEP && cut.tied == cut.wanted);

  ga_uint above = 0, tied = 0;
  if (step > TALLY_STEP) {
    for (int s = thread; s < split; s += THREADS) above += tally[2 * s], tied += tally[2 * s + 1];
    sum_before(&w, above, &above);
    sum_before(&w, tied, &tied);
  }
  clear_bins(&w);
  int start = split * p.span, end = start + p.span < p.count ? start + p.span : p.count;
  if (is_idle) end = start;
  for (int first = start; first < end; first += CAPACITY) {
    int count = end - first < CAPACITY ? end - first : CAPACITY;
#if OF_MAXIMA
    UNROLLED for (int u = 0; u < CAPACITY / THREADS; u++) {
      int i = u * THREADS + thread;
      keys[i] = maxima[line * p.count + first + (i < count ? i : 0)];
    }
    local_barrier();
#else
    read_candidates(keys, line, all_chosen + (CHUNK > 1) * line * p.k, first, count, GA_ARGS);
#endif
    if (step < TALLY_STEP) {
      count_bytes(&w, keys, count, cut, 8 * (KEY_BYTES - step));
    } else {
      GLOBAL_MEM top_number* winners = all_winners + line * p.k;
      sift(&w, keys, count, cut, &above, &tied, step > TALLY_STEP, winners, first);
    }
  }

  if (step > 0 && step <= TALLY_STEP && split == 0 && thread == 0) {
    saved += 4 * (step - 1);
    saved[0] = cut.low, saved[1] = cut.high, saved[2] = cut.wanted, saved[3] = cut.tied;
  }
  if (step < TALLY_STEP) {
    for (int bin = thread; bin < BINS; bin += THREADS) {
      if (w.bins[bin] != 0) atom_add_Ig(&counted[(step - 1) * BINS + bin], w.bins[bin]);
    }
  } else if (step == TALLY_STEP && thread == 0) {
    tally[2 * split] = above, tally[2 * split + 1] = tied;
  }
}
