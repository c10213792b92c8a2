// Radix select by a whole group, on keys in local memory. Winners keep their order, which is how
// the first of equal keys wins. The atomics only count, so every run gives the same result.

#define BINS 256
#define BINS_A_THREAD ((BINS + THREADS - 1) / THREADS)
#if LISTS_ARE_LOCAL
#define LIST_MEM LOCAL_MEM_ARG
typedef ga_ushort top_number;
#else
#define LIST_MEM GLOBAL_MEM
typedef ga_uint top_number;
#endif

// Keys above `high` win, and so do the first `wanted` of the `tied` keys in `low..=high`.
typedef struct { top_key low, high; ga_uint wanted, tied; } top_cut;

typedef struct {
  ga_uint bins[BINS], sums[2][THREADS];
  top_cut cut;
} top_workspace;

WITHIN_KERNEL top_cut open_cut(ga_uint k, ga_uint count) {
  top_cut cut;
  cut.low = 0;
  cut.high = ~(top_key)0 >> 8 * (sizeof(top_key) - KEY_BYTES);
  cut.wanted = k;
  cut.tied = count;
  return cut;
}

// The sum of `value` over the earlier threads, and in `total` over all.
WITHIN_KERNEL ga_uint sum_before(LOCAL_MEM_ARG top_workspace* w, ga_uint value, ga_uint* total) {
  int thread = LID_0, side = 0;
  ga_uint sum = value;
  UNROLLED for (int step = 1; step < THREADS; step *= 4) {
    w->sums[side][thread] = sum;
    local_barrier();
    UNROLLED for (int back = step; back < 4 * step && back < THREADS; back += step) {
      if (thread >= back) sum += w->sums[side][thread - back];
    }
    side ^= 1;
  }
  if (thread == THREADS - 1) w->sums[side][0] = sum;
  local_barrier();
  *total = w->sums[side][0];
  local_barrier();
  return sum - value;
}

WITHIN_KERNEL void clear_bins(LOCAL_MEM_ARG top_workspace* w) {
  for (int bin = LID_0; bin < BINS; bin += THREADS) w->bins[bin] = 0;
  local_barrier();
}

// Counts the tied keys by their byte at `shift`. The greatest byte has the first bin.
WITHIN_KERNEL void count_bytes(
    LOCAL_MEM_ARG top_workspace* w, LOCAL_MEM_ARG const top_key* keys, int count, top_cut cut,
    int shift) {
  for (int i = LID_0; i < count; i += THREADS) {
    top_key below = cut.high - keys[i];
    if (below <= cut.high - cut.low) atom_add_Il(&w->bins[below >> shift], 1);
  }
  local_barrier();
}

// Narrows the cut to the bin in which the winners end.
WITHIN_KERNEL top_cut narrow_cut(LOCAL_MEM_ARG top_workspace* w, top_cut cut, int shift) {
  int first = LID_0 * BINS_A_THREAD;
  ga_uint bins[BINS_A_THREAD], mine = 0, total;
  UNROLLED for (int b = 0; b < BINS_A_THREAD; b++) {
    bins[b] = first + b < BINS ? w->bins[first + b] : 0;
    mine += bins[b];
  }
  ga_uint above = sum_before(w, mine, &total);
  if (above < cut.wanted && cut.wanted <= above + mine) {
    UNROLLED for (int b = 0; b < BINS_A_THREAD; b++) {
      if (above < cut.wanted && cut.wanted <= above + bins[b]) {
        top_key high = cut.high - ((top_key)(first + b) << shift);
        w->cut.high = high;
        w->cut.low = high >> shift << shift;
        w->cut.wanted = cut.wanted - above;
        w->cut.tied = bins[b];
      }
      above += bins[b];
    }
  }
  local_barrier();
  cut.low = w->cut.low, cut.high = w->cut.high;
  cut.wanted = w->cut.wanted, cut.tied = w->cut.tied;
  return cut;
}

// Counts the keys above the cut and the tied ones, adding them to `above` and `tied`. With
// `lists`, it also appends the winners' numbers, which start at `first`, to `winners`.
WITHIN_KERNEL void sift(
    LOCAL_MEM_ARG top_workspace* w, LOCAL_MEM_ARG const top_key* keys, int count, top_cut cut,
    ga_uint* above, ga_uint* tied, bool lists, LIST_MEM top_number* winners, int first) {
  // An odd run keeps the threads on different banks.
  int run = (count + THREADS - 1) / THREADS | 1, start = LID_0 * run;
  int end = start + run < count ? start + run : count;
  // The low half counts the keys above, and the high half the tied.
  ga_uint mine = 0, total;
  for (int i = start; i < end; i++) mine += keys[i] > cut.high ? 1 : (keys[i] >= cut.low) << 16;
  ga_uint before = sum_before(w, mine, &total);
  if (lists && mine != 0) {
    ga_uint ties = *tied + (before >> 16);
    ga_uint place = *above + (before & 0xffff) + (ties < cut.wanted ? ties : cut.wanted);
    for (int i = start; i < end; i++) {
      top_key key = keys[i];
      if (key > cut.high || (key >= cut.low && ties++ < cut.wanted)) winners[place++] = first + i;
    }
  }
  *above += total & 0xffff;
  *tied += total >> 16;
  local_barrier();
}

// The candidates are the elements of the chosen chunks, in order.
WITHIN_KERNEL ga_index position_of(LIST_MEM const top_number* chosen, ga_uint candidate) {
  return CHUNK == 1 ? candidate : (ga_index)chosen[candidate / CHUNK] * CHUNK + candidate % CHUNK;
}

WITHIN_KERNEL void read_candidates(
    LOCAL_MEM_ARG top_key* keys, ga_index line, LIST_MEM const top_number* chosen, int first,
    int count, GA_PARAMS) {
  for (int start = LID_0; start < count; start += THREADS * BATCH) {
    read_element e[BATCH];
    ga_index positions[BATCH];
    UNROLLED for (int u = 0; u < BATCH; u++) {
      int i = start + u * THREADS;
      positions[u] = position_of(chosen, first + (i < count ? i : start));
      read_load(&e[u], line, within_line(positions[u], GA_ARGS), GA_ARGS);
    }
    GA_LOADS_FIRST();
    UNROLLED for (int u = 0; u < BATCH; u++) {
      read_compute(&e[u], line, within_line(positions[u], GA_ARGS), GA_ARGS);
      // What pads the last chunk has the least key and comes last, so it never wins.
      top_key key = positions[u] < (ga_index)p.length ? e[u].result.v0 : 0;
      if (start + u * THREADS < count) keys[start + u * THREADS] = key;
    }
  }
  local_barrier();
}

#ifdef STORES
// Stores `count` winners from `first` on. If RANKED they are all of them, and each one's place is
// the number that beat it.
WITHIN_KERNEL void store_winners(
    LOCAL_MEM_ARG top_key* keys, ga_index line, LIST_MEM const top_number* chosen,
    LIST_MEM const top_number* winners, int first, int count, GA_PARAMS) {
#if RANKED
  for (int i = LID_0; i < count; i += THREADS) {
    keys[i] = read_one(line, position_of(chosen, winners[i]), GA_ARGS).result.v0;
  }
  local_barrier();
#endif
  for (int i = LID_0; i < count; i += THREADS) {
#if RANKED
    int place = 0;
    top_key key = keys[i];
    for (int other = 0; other < count; other++) {
      place += other < i ? keys[other] >= key : keys[other] > key;
    }
#else
    int place = first + i;
#endif
    store_winner(line, position_of(chosen, winners[first + i]), place, GA_ARGS);
  }
}
#endif

