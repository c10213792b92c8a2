// A radix pass with no warp operations and no waiting. A group takes a stretch of a line, a tile
// at a time. It orders the tile's tags by each half of the digit in turn, counting on counters
// that are private to a thread, and then writes each digit's elements as one run.

// A tag holds the digit, the rank among its thread's like half digits, and the element's slot.
#define TAG_DIGIT(tag) ((tag) >> 24)
#define TAG_RANK(tag) ((tag) >> 16 & 255)
#define TAG_SLOT(tag) ((tag) & 0xffff)
// A word has the 16-bit counters of two half digits, 8 apart. Gaps spread the words over the banks.
#define SPREAD(word) ((word) + ((word) >> 5))
#define COUNTER(row) counters[(row) * SPREAD(THREADS) + SPREAD(thread)]
#define TEAMS (THREADS / 16)
#define DIGITS_EACH (DIGITS / THREADS)

// The sum of the earlier threads' numbers. A barrier must come before the next call.
WITHIN_KERNEL sort_place sum_before(
    sort_place number, sort_place* total, LOCAL_MEM_ARG sort_place* sums, int thread) {
  int team = thread >> 4;
  sums[thread + team] = number;
  local_barrier();
  if (thread < TEAMS) {
    sort_place sum = 0;
    UNROLLED for (int k = 0; k < 16; k++) {
      sort_place next = sums[17 * thread + k];
      sums[17 * thread + k] = sum;
      sum += next;
    }
    sums[17 * thread + 16] = sum;
  }
  local_barrier();
  sort_place before = sums[thread + team];
  *total = 0;
  UNROLLED for (int k = 0; k < TEAMS; k++) {
    sort_place next = sums[17 * k + 16];
    before += k < team ? next : 0;
    *total += next;
  }
  return before;
}

// Puts each thread's run into `tags`, in the order of the four bits from `shift`.
WITHIN_KERNEL void order_tags(
    ga_uint* run, int shift, LOCAL_MEM_ARG ga_uint* tags, LOCAL_MEM_ARG ga_uint* counters,
    LOCAL_MEM_ARG sort_place* sums, int thread) {
  UNROLLED for (int row = 0; row < 8; row++) COUNTER(row) = 0;
  UNROLLED for (int u = 0; u < RUN; u++) {
    ga_uint row = run[u] >> shift & 7, side = run[u] >> (shift - 1) & 16, pair = COUNTER(row);
    COUNTER(row) = pair + (1u << side);
    run[u] |= (pair >> side & 255) << 16;
  }
  local_barrier();

  ga_uint pairs[8], sum = 0;
  UNROLLED for (int k = 0; k < 8; k++) {
    pairs[k] = sum;
    sum += counters[SPREAD(8 * thread) + k];
  }
  sort_place total;
  ga_uint before = sum_before(sum, &total, sums, thread);
  before += (ga_uint)total << 16;
  UNROLLED for (int k = 0; k < 8; k++) counters[SPREAD(8 * thread) + k] = before + pairs[k];
  local_barrier();

  UNROLLED for (int u = 0; u < RUN; u++) {
    ga_uint row = run[u] >> shift & 7, side = run[u] >> (shift - 1) & 16;
    tags[(COUNTER(row) >> side & 0xffff) + TAG_RANK(run[u])] = run[u] & 0xff00ffff;
  }
  local_barrier();
}

KERNEL void GA_GROUP_SIZE(THREADS) sort_pass(GA_PARAMS) {
  LOCAL_MEM sort_value values[TILE];
  LOCAL_MEM sort_place indices[READS_INDICES ? TILE : 1];
  LOCAL_MEM ga_uint tags[TILE], counters[8 * SPREAD(THREADS)];
  LOCAL_MEM sort_place sums[17 * TEAMS];
  // For each digit: the slots that it fills in the ordered tile, and what turns those into places.
  LOCAL_MEM ga_ushort starts[DIGITS], ends[DIGITS];
  LOCAL_MEM sort_place shifts[DIGITS];
  int thread = LID_0, byte = byte_of_pass(p.pass, varies), first_digit = thread * DIGITS_EACH;
  ga_index group = GID_0, line = GA_DIVIDE(group, stretches);
  ga_index start = (group - line * (ga_index)p.stretches) * (ga_index)p.span;

  // Where the next element with each of this thread's digits goes.
  sort_place next[DIGITS_EACH], sum = 0, total;
  UNROLLED for (int k = 0; k < DIGITS_EACH; k++) {
    next[k] = sum + counts[(ga_long)group * DIGITS + first_digit + k];
    sum += totals[(ga_long)line * DIGITS + first_digit + k];
  }
  sum = sum_before(sum, &total, sums, thread);
  UNROLLED for (int k = 0; k < DIGITS_EACH; k++) next[k] += sum;

#pragma unroll 1
  for (int left = byte < 0 ? 0 : LESSER(p.length - start, p.span); left > 0; left -= TILE, start += TILE) {
    int count = LESSER(left, TILE);
    read_element e[RUN];
    read_run(e, line, start, count, thread, THREADS, GA_ARGS);
    local_barrier();
    UNROLLED for (int u = 0; u < RUN; u++) {
      values[u * THREADS + thread] = e[u].result.v0;
#if READS_INDICES
      indices[u * THREADS + thread] = e[u].result.v1;
#endif
    }
    UNROLLED for (int k = 0; k < DIGITS_EACH; k++) {
      starts[first_digit + k] = ends[first_digit + k] = 0;
    }
    local_barrier();

    ga_uint run[RUN];
    UNROLLED for (int u = 0; u < RUN; u++) {
      int slot = thread * RUN + u;
      ga_uint digit = digit_of(values[slot], byte, GA_ARGS);
      run[u] = (slot < count ? digit : DIGITS - 1) << 24 | slot;
    }
    order_tags(run, 24, tags, counters, sums, thread);
    UNROLLED for (int u = 0; u < RUN; u++) run[u] = tags[thread * RUN + u];
    order_tags(run, 28, tags, counters, sums, thread);

    UNROLLED for (int u = 0; u < RUN; u++) {
      int slot = u * THREADS + thread;
      run[u] = tags[slot];
      ga_uint digit = TAG_DIGIT(run[u]), previous = TAG_DIGIT(tags[slot > 0 ? slot - 1 : 0]);
      if (digit != previous) starts[digit] = ends[previous] = slot;
    }
    if (thread == THREADS - 1) ends[TAG_DIGIT(run[RUN - 1])] = TILE;
    local_barrier();
    UNROLLED for (int k = 0; k < DIGITS_EACH; k++) {
      shifts[first_digit + k] = next[k] - starts[first_digit + k];
      next[k] += ends[first_digit + k] - starts[first_digit + k];
    }
    local_barrier();

    UNROLLED for (int u = 0; u < RUN; u++) {
      int slot = u * THREADS + thread, from = TAG_SLOT(run[u]);
      if (slot < count) {
        ga_index place = shifts[TAG_DIGIT(run[u])] + slot;
        WRITE_SORTED(values[from], READS_INDICES ? indices[from] : start + from, line, place);
      }
    }
  }
}
