// Finds the keys of a few ranks of each line, a byte at a time from the highest. A step counts the
// next digit of the keys that still match a rank's prefix, and those counts settle that digit. Once
// few keys match, a group sets its own aside, and later steps read only those.
//
// A group that IS_ALONE on its line takes every step. Otherwise p.stretches groups share a line, and
// a launch settles one digit and counts the next. Between launches they keep
// histograms[line][step][rank][digit], cuts[line][step][rank][2] and kept_counts[group].

#define DIGITS 256
#define BATCH 8
#define NOT_KEPT 0xffffffffu

typedef struct {
  // The ranks that share a prefix use the bins of the first of them.
  ga_uint bins[RANKS * DIGITS];
  sort_key prefixes[RANKS];
  // How many keys have each prefix.
  ga_uint tied[RANKS];
  ga_uint kept;
} workspace;

WITHIN_KERNEL ga_uint rank_of(int k, GA_PARAMS) {
  return k == 0 ? p.rank0 : k == 1 ? p.rank1 : k == 2 ? p.rank2 : k == 3 ? p.rank3
       : k == 4 ? p.rank4 : k == 5 ? p.rank5 : k == 6 ? p.rank6 : p.rank7;
}

// The first of `prefixes` that is `prefix`, or else RANKS.
WITHIN_KERNEL int owner_of(sort_key prefix, const sort_key* prefixes) {
  int owner = RANKS;
  UNROLLED for (int k = RANKS - 1; k >= 0; k--) owner = prefixes[k] == prefix ? k : owner;
  return owner;
}

// Counts the digit of `key` that starts at `shift`, and says whether the higher ones match.
WITHIN_KERNEL bool count_key(
    LOCAL_MEM_ARG workspace* w, sort_key key, const sort_key* prefixes, int shift) {
  int owner = owner_of(key >> shift >> 8, prefixes);
  if (owner < RANKS) atom_add_Il(&w->bins[owner * DIGITS + (int)(key >> shift & 255)], 1);
  return owner < RANKS;
}

// Counts a stretch of the line itself, and sets aside what matches if it `keeps` that.
WITHIN_KERNEL void count_stretch(
    LOCAL_MEM_ARG workspace* w, const sort_key* prefixes, int shift, ga_index line, int start,
    int end, bool keeps, GLOBAL_MEM sort_key* kept, GA_PARAMS) {
#pragma unroll 1
  for (int first = start + (int)LID_0; first < end; first += BATCH * THREADS) {
    read_element e[BATCH];
    UNROLLED for (int u = 0; u < BATCH; u++) {
      read_load(&e[u], line, first + u * THREADS < end ? first + u * THREADS : first, GA_ARGS);
    }
    GA_LOADS_FIRST();
    UNROLLED for (int u = 0; u < BATCH; u++) {
      if (first + u * THREADS >= end) break;
      read_compute(&e[u], line, first + u * THREADS, GA_ARGS);
      encode_element key;
      key.argument.v0 = e[u].result.v0;
      encode_compute(&key, 0, GA_ARGS);
      if (count_key(w, key.result.v0, prefixes, shift) && keeps) {
        ga_uint slot = atom_add_Il(&w->kept, 1);
        if (slot < (ga_uint)p.room) kept[slot] = key.result.v0;
      }
    }
  }
}

// Gives the digit in which the rank `*rest` falls, and takes the keys of lower digits from that.
WITHIN_KERNEL int settle(LOCAL_MEM_ARG const ga_uint* bins, ga_uint* rest) {
  ga_uint sum = 0, below = 0;
  int digit = 0;
#pragma unroll 16
  for (int k = 0; k < DIGITS; k++) {
    sum += bins[k];
    below = sum <= *rest ? sum : below;
    digit += sum <= *rest;
  }
  *rest -= below;
  return digit & 255;
}

KERNEL void GA_GROUP_SIZE(THREADS) sort_select(GA_PARAMS) {
  LOCAL_MEM workspace w;
  ga_index group = GID_0, line = GA_DIVIDE(group, stretches);
  int thread = LID_0, start = (group - line * (ga_index)p.stretches) * (int)p.span;
  int end = (int)p.length - start < (int)p.span ? (int)p.length : start + (int)p.span;
  GLOBAL_MEM sort_key* kept = all_kept + (ga_long)group * (ga_long)p.room;
  // Each of the first threads speaks for a rank: its prefix, and its place among the keys with that.
  sort_key prefixes[RANKS], prefix = 0;
  ga_uint rest = rank_of(thread, GA_ARGS), kept_count = NOT_KEPT;
  UNROLLED for (int k = 0; k < RANKS; k++) prefixes[k] = 0;
  int step = IS_ALONE ? 0 : p.step, last_step = IS_ALONE ? KEY_BYTES : step;

#if !IS_ALONE
  ga_long record = (ga_long)line * KEY_BYTES + step;
  if (step > 0) {
    GLOBAL_MEM const ga_ulong* before = cuts + (record - 1) * RANKS * 2;
    UNROLLED for (int k = 0; k < RANKS; k++) prefixes[k] = before[2 * k];
    if (thread < RANKS) prefix = before[2 * thread], rest = before[2 * thread + 1];
    for (int k = thread; k < RANKS * DIGITS; k += THREADS) {
      w.bins[k] = histograms[(record - 1) * RANKS * DIGITS + k];
    }
    kept_count = kept_counts[group];
  }
#endif

#pragma unroll 1
  for (; step <= last_step; step++) {
    local_barrier();
    if (thread < RANKS) {
      ga_uint tied = p.length;
      if (step > 0) {
        LOCAL_MEM_ARG const ga_uint* bins = w.bins + owner_of(prefix, prefixes) * DIGITS;
        int digit = settle(bins, &rest);
        prefix = prefix << 8 | digit;
        tied = bins[digit];
      }
      w.prefixes[thread] = prefix;
      w.tied[thread] = tied;
      if (thread == 0) w.kept = 0;
    }
    local_barrier();
    ga_ulong matching = 0;
    UNROLLED for (int k = 0; k < RANKS; k++) prefixes[k] = w.prefixes[k];
    UNROLLED for (int k = 0; k < RANKS; k++) matching += k > 0 && prefixes[k] == prefixes[k - 1] ? 0 : w.tied[k];
    for (int k = thread; k < RANKS * DIGITS; k += THREADS) w.bins[k] = 0;
    local_barrier();

    int shift = 8 * (KEY_BYTES - 1 - step);
    bool is_kept = kept_count != NOT_KEPT;
    bool keeps = !is_kept && shift > 0 && matching * p.span <= p.length * p.room;
    // At most one of these loops runs. PoCL 5 crashes on an `if` that chooses between them.
    int stop = shift >= 0 && !is_kept ? end : start;
    ga_uint count = shift >= 0 && is_kept ? kept_count : 0;
    count_stretch(&w, prefixes, shift, line, start, stop, keeps, kept, GA_ARGS);
    for (ga_uint k = thread; k < count; k += THREADS) count_key(&w, kept[k], prefixes, shift);
    ga_global_barrier();
    if (keeps && w.kept <= (ga_uint)p.room) kept_count = w.kept;
  }

  if (last_step == KEY_BYTES) {
    if (start > 0 || thread >= (int)p.needed) return;
    decode_element element;
    element.argument.v0 = prefix;
    decode_compute(&element, 0, GA_ARGS);
    write_element out;
    ga_index place = rank_of(thread, GA_ARGS);
    out.argument.v0 = element.result.v0;
    out.argument.v1 = 0;
    write_load(&out, line, place, GA_ARGS);
    write_compute(&out, line, place, GA_ARGS);
    write_store(&out, line, place, GA_ARGS);
    return;
  }
#if !IS_ALONE
  for (int k = thread; k < RANKS * DIGITS; k += THREADS) {
    if (w.bins[k] != 0) atom_add_Ig(&histograms[record * RANKS * DIGITS + k], w.bins[k]);
  }
  if (start == 0 && thread < RANKS) {
    cuts[(record * RANKS + thread) * 2] = prefix;
    cuts[(record * RANKS + thread) * 2 + 1] = rest;
  }
  if (thread == 0) kept_counts[group] = kept_count;
#endif
}
