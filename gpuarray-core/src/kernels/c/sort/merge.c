// Sorts p.group_lines lines in each group. A line is padded to p.lanes runs of RUN slots. A thread
// sorts a run in registers, and rounds of merging in local memory then double the runs' length.
// An item is a key followed by the slot that it came from, so no two tie and the sort is stable.

#if KEY_BYTES <= 4
#if KEY_BYTES == 4
typedef ga_ulong sort_item;
#define SLOT_BITS 32
#else
typedef ga_uint sort_item;
#define SLOT_BITS 16
#endif
WITHIN_KERNEL sort_item item_of(order_element e, int slot) {
  return (sort_item)e.result.v0 << SLOT_BITS | (ga_uint)slot;
}
WITHIN_KERNEL sort_item last_item(void) { return ~(sort_item)0; }
WITHIN_KERNEL int slot_of(sort_item item) { return item & (((sort_item)1 << SLOT_BITS) - 1); }
WITHIN_KERNEL bool precedes(sort_item a, sort_item b) { return a < b; }
WITHIN_KERNEL sort_item either(bool first, sort_item a, sort_item b) { return first ? a : b; }
// Given the other choice to make, the compiler would compare a second time.
WITHIN_KERNEL sort_item other_than(sort_item chosen, sort_item a, sort_item b) {
  return a ^ b ^ chosen;
}
#else
// The slot, then the key from its lowest word. Wider fields would bring padding, which compilers
// copy a byte at a time.
#define WORDS (1 + KEY_BYTES / 4)
#define FOR_EACH_WORD UNROLLED for (int w = 0; w < WORDS; w++)
typedef struct { ga_uint words[WORDS]; } sort_item;
WITHIN_KERNEL sort_item item_of(order_element e, int slot) {
#if KEY_BYTES == 8
  sort_item item = {{(ga_uint)slot, (ga_uint)e.result.v0, (ga_uint)(e.result.v0 >> 32)}};
#else
  sort_item item = {{(ga_uint)slot, (ga_uint)e.result.v1, (ga_uint)(e.result.v1 >> 32),
                     (ga_uint)e.result.v0, (ga_uint)(e.result.v0 >> 32)}};
#endif
  return item;
}
WITHIN_KERNEL sort_item last_item(void) {
  sort_item item;
  FOR_EACH_WORD item.words[w] = ~0u;
  return item;
}
WITHIN_KERNEL int slot_of(sort_item item) { return item.words[0]; }
WITHIN_KERNEL bool precedes(sort_item a, sort_item b) {
  bool less = a.words[0] < b.words[0];
  UNROLLED for (int w = 1; w < WORDS; w += 2) {
    ga_ulong x = (ga_ulong)a.words[w + 1] << 32 | a.words[w];
    ga_ulong y = (ga_ulong)b.words[w + 1] << 32 | b.words[w];
    less = (x < y) | ((x == y) & less);
  }
  return less;
}
// Word by word, or the compiler may choose between addresses and so put both in memory.
WITHIN_KERNEL sort_item either(bool first, sort_item a, sort_item b) {
  FOR_EACH_WORD a.words[w] = first ? a.words[w] : b.words[w];
  return a;
}
WITHIN_KERNEL sort_item other_than(sort_item chosen, sort_item a, sort_item b) {
  FOR_EACH_WORD a.words[w] ^= b.words[w] ^ chosen.words[w];
  return a;
}
#endif

// A gap after each run spreads the threads over the banks.
#define ITEM(slot) items[(slot) + ((slot) >> RUN_BITS)]

// Batcher's odd-even network.
WITHIN_KERNEL void sort_run(sort_item* run) {
  UNROLLED for (int level = 0; level < RUN_BITS; level++) {
    UNROLLED for (int step = 0; step < RUN_BITS; step++) {
      UNROLLED for (int i = 0; i < RUN; i++) {
        int gap = (1 << level) >> step;
        if (gap > 0 && ((i & gap) == 0) == (step == 0) && (i ^ (i + gap)) < 2 << level) {
          sort_item a = run[i], b = run[i + gap];
          run[i] = either(precedes(a, b), a, b);
          run[i + gap] = other_than(run[i], a, b);
        }
      }
    }
  }
}

// The items rise from `start` to `middle` and fall from there to `end`. Keeps the run that follows
// the `skipped` least. The least item left is always at one end, so no step checks a bound.
WITHIN_KERNEL void merge_run(
    sort_item* run, LOCAL_MEM_ARG sort_item* items, int start, int middle, int end, int skipped) {
  int left = start + skipped - LESSER(skipped, end - middle), most = LESSER(start + skipped, middle);
  int remaining = end - start - skipped;
  while (left < most) {
    int probe = (left + most) >> 1;
    if (precedes(ITEM(probe), ITEM(probe + remaining))) left = probe + 1;
    else most = probe;
  }
  sort_item kept = ITEM(left + remaining - 1);
  bool from_left = true;
  UNROLLED for (int u = 0; u < RUN; u++) {
    int slot = from_left ? left : left + remaining - 1 - u;
    sort_item fresh = ITEM(slot);
    bool is_least = precedes(fresh, kept);
    run[u] = either(is_least, fresh, kept);
    kept = other_than(run[u], fresh, kept);
    from_left = from_left == is_least;
    left += from_left;
  }
}

// Visits this thread's share of the slots, with neighbouring threads on neighbouring slots. With
// BY_LINE they are all in the thread's own line, which saves dividing.
#if BY_LINE
#define LOCATE(u) int row = my_row, place = lane + u * lanes, slot = row_start + place
#else
#define LOCATE(u) \
  int slot = u * THREADS + thread, row = GA_DIVIDE(slot >> RUN_BITS, lanes), place = slot - row * padded
#endif
#define FOR_EACH_SLOT(statements)                \
  UNROLLED for (int u = 0; u < RUN; u++) {       \
    LOCATE(u);                                   \
    ga_index line = first_line + row;            \
    bool is_real = row < rows && place < length; \
    statements                                   \
  }
// Padding reads an element too, since a load under a condition waits for the one before.
#define READ(step) \
  step(&e[u], first_line + LESSER(row, rows - 1), LESSER(place, length - 1), GA_ARGS);

KERNEL void GA_GROUP_SIZE_SHARING(THREADS, SHARING) sort_merge(GA_PARAMS) {
  LOCAL_MEM union { sort_item items[THREADS * (RUN + 1)]; sort_value values[THREADS * RUN]; } tile;
  LOCAL_MEM_ARG sort_item* items = tile.items;
  int thread = LID_0, length = p.length, lanes = p.lanes, padded = lanes * RUN;
  ga_index first_line = (ga_index)GID_0 * (ga_index)p.group_lines;
  int rows = LESSER((ga_index)p.lines - first_line, (ga_index)p.group_lines);
  int my_row = GA_DIVIDE(thread, lanes), lane = thread - my_row * lanes;
  int row_start = my_row * padded, my_place = lane * RUN;
  bool active = my_row < rows, moves = active || !BY_LINE;

  read_element e[RUN];
  if (moves) {
    FOR_EACH_SLOT(READ(read_load))
    GA_LOADS_FIRST();
    FOR_EACH_SLOT(
      READ(read_compute)
      ITEM(slot) = either(is_real, item_of(ordered(e[u].result.v0, GA_ARGS), slot), last_item());
    )
  }
  local_barrier();

  sort_item run[RUN];
  if (active) {
    UNROLLED for (int u = 0; u < RUN; u++) run[u] = items[thread * (RUN + 1) + u];
    sort_run(run);
  }
#pragma unroll 1
  for (int sorted = RUN;; sorted *= 2) {
    int start = my_place & -(2 * sorted), middle = start + sorted;
    int end = LESSER(middle + sorted, padded);
    if (active) {
      // The second of each pair of sorted stretches is laid out backwards.
      bool falls = my_place >= middle;
      int step = 1 - 2 * falls;
      LOCAL_MEM_ARG sort_item* first =
          &ITEM(row_start + (falls ? middle + end - 1 - my_place : my_place));
      UNROLLED for (int u = 0; u < RUN; u++) first[u * step] = run[u];
    }
    local_barrier();
    if (sorted >= padded) break;
    if (active && middle < end) {
      merge_run(run, items, row_start + start, row_start + middle, row_start + end, my_place - start);
    }
    local_barrier();
  }

  int from[RUN];
  if (moves) { FOR_EACH_SLOT(from[u] = slot_of(ITEM(slot));) }
#if VALUES
  // A key does not tell which zero or which NaN it came from, so the elements themselves move.
  local_barrier();
  if (moves) { FOR_EACH_SLOT(tile.values[slot] = e[u].result.v0;) }
  local_barrier();
#endif
  FOR_EACH_SLOT(
    if (is_real) WRITE_SORTED(tile.values[VALUES ? from[u] : 0], from[u] - row * padded, line, place);
  )
}
