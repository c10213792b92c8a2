// Scans lines a tile at a time. The threads load a tile in memory order, each then scans UNROLL
// neighbours of one line in local memory, and they store it as they loaded it. UNROLL is odd, which
// spreads them over the banks of local memory.
//
// A group takes `width` lines side by side with `lanes` threads on each, and walks along one of
// p.splits stretches of them. What came before its stretch is nothing, or is read through the
// stage `carry` (IS_CARRIED), or is found by looking back (LOOKS_BACK). With ONLY_TOTALS it stores
// just the stretch's total. With END_TO_END its one tile holds p.width whole lines in a row.
//
// A result is joined from the inside out, as `Scan` asks: the thread's own elements, then the near
// lanes, the far ones, the earlier tiles and the earlier stretches. With STEPS a thread instead goes
// on from the total of all those. With IN_TURN one thread takes all of a line's elements.

#if !STEPS
#define ga_state_step ga_state
#define ga_identity_step ga_identity
#define ga_widen(element) (element)
#endif

// The indices of the tile's row `r`. Where lines ABUT in memory, the first can be run past its end.
#if END_TO_END && !ABUT
#define PLACE(r) line + GA_DIVIDE(r, length), (r) - GA_DIVIDE(r, length) * (int)p.length
#else
#define PLACE(r) line, start + (r)
#endif

// Runs `body` for each row `r` that this thread moves, of a tile that has `rows`. A whole tile gets
// code without checks, which would cost as much as the rest of the work.
#define FOR_EACH_MOVED(rows, body) \
  if (!END_TO_END && rows == height) { \
    UNROLLED for (int u = 0, r = lane; u < UNROLL; u++, r += lanes) { body; } \
  } else if (rows > 0) { \
    UNROLLED for (int u = 0, r = lane; u < UNROLL; u++, r += lanes) if (r < rows) { body; } \
  }

#if STEPS || IN_TURN
#define FINISHED(total) (total)
#else
#define FINISHED(total) AFTER_STRETCHES(ga_combine(carried, total))
#endif

WITHIN_KERNEL int at_most(ga_index count, int most) {
  return count < most ? count : most;
}

KERNEL void GA_GROUP_SIZE_SHARING(THREADS, SHARING) scan(GA_PARAMS) {
  LOCAL_MEM ga_state_step tile[THREADS * UNROLL];
  LOCAL_MEM ga_state of_lanes[THREADS], of_blocks[BLOCKS];
  int thread = LID_0;
#if LOOKS_BACK
  // Tiles go to groups in the order that they start, so none waits for a group that has not.
  LOCAL_MEM ga_uint ticket;
  if (thread == 0) ticket = atom_add_Ig((GLOBAL_MEM ga_uint*)posts, 1);
  local_barrier();
  ga_index group = ticket;
  GLOBAL_MEM ga_ulong* slot = posts + (ga_long)(group + 1) * SLOT_WORDS;
#else
  ga_index group = GID_0;
#endif

#if ALONG_ROWS
  const int width = 1, lanes = THREADS, column = 0;
  int lane = thread;
  ga_index band = GA_DIVIDE(group, splits), split = group - band * (ga_index)p.splits;
#else
  int width = p.width, lanes = p.lanes;
  int lane = GA_DIVIDE(thread, width), column = thread - lane * width;
  ga_index split = GA_DIVIDE(group, bands), band = group - split * (ga_index)p.bands;
#endif
  ga_index line = band * (ga_index)p.width + column, start = split * (ga_index)p.span;
  bool active = ALONG_ROWS || (line < (ga_index)p.lines && lane < lanes);
#if END_TO_END
  ga_index left = at_most((ga_index)p.lines - line, p.width) * (int)p.length;
#else
  ga_index left = (ga_index)p.length - start;
  if (left > (ga_index)p.span) left = p.span;
#endif
  int height = lanes * UNROLL, own_row = lane * UNROLL;
  LOCAL_MEM_ARG ga_state_step* own = tile + (active ? own_row * width + column : 0);

  ga_state carried = ga_identity();
#if IS_CARRIED
  ga_state of_stretches = ga_identity();
#define AFTER_STRETCHES(total) ga_combine(of_stretches, total)
  if (active) {
    carry_element c;
    carry_load(&c, line, split, GA_ARGS);
    carry_compute(&c, line, split, GA_ARGS);
    of_stretches = c.result;
  }
#else
#define AFTER_STRETCHES(total) (total)
#endif

  read_element e[UNROLL];
  int rows = active ? at_most(left, height) : 0;
  FOR_EACH_MOVED(rows, read_load(&e[u], PLACE(r), GA_ARGS))
  GA_LOADS_FIRST();
  do {
    if (active && rows < height) {
      UNROLLED for (int u = 0; u < UNROLL; u++) {
        tile[u * lanes * width + thread] = ga_identity_step();
      }
    }
    FOR_EACH_MOVED(rows, {
      read_compute(&e[u], PLACE(r), GA_ARGS);
      tile[u * lanes * width + thread] = e[u].result;
    })
    left = LOOKS_BACK || END_TO_END ? 0 : left - height;
    // The next tile is on its way while this one is scanned.
    int next_rows = active && left > 0 ? at_most(left, height) : 0;
    FOR_EACH_MOVED(next_rows, read_load(&e[u], PLACE(height + r), GA_ARGS))
    GA_LOADS_FIRST();
    local_barrier();

#if IN_TURN
    if (lane == 0) {
      for (int first = 0; first < rows; first += UNROLL) {
        // A load would otherwise wait for the store before it. Beyond `rows` lie identities.
        ga_state given[UNROLL];
        UNROLLED for (int u = 0; u < UNROLL; u++) given[u] = tile[(first + u) * width + column];
        UNROLLED for (int u = 0; u < UNROLL; u++) {
          ga_state next = ga_combine(carried, given[u]);
          tile[(first + u) * width + column] = EXCLUSIVE ? carried : next;
          carried = next;
        }
      }
    }
    local_barrier();
#else
    // A bit for each of this thread's elements that starts a line.
    ga_uint heads = 0;
    int first_lane = 0;
#if END_TO_END
    int length = p.length, line_start = GA_DIVIDE(own_row, length) * length;
    first_lane = line_start / UNROLL;
    for (int u = line_start - own_row; u < UNROLL; u += length) heads |= u < 0 ? 0 : 1u << u;
#endif
    ga_state total = ga_identity();
    if (own_row < rows) {
      UNROLLED for (int u = 0; u < UNROLL; u++) {
        if (END_TO_END && (heads >> u % 32 & 1)) total = ga_identity();
        total = ga_combine(total, ga_widen(own[u * width]));
      }
    }
    ga_state near, far = fold_earlier_blocks(
        of_lanes, of_blocks, total, lane, column, width, first_lane, heads != 0, &near);
    total = ga_combine(far, ga_combine(near, total));
#if LOOKS_BACK
    if (thread == THREADS - 1) post(slot, split == 0 ? PREFIX : OWN_TOTAL, total);
#else
    if (lane == lanes - 1) of_lanes[column] = total;
#endif

#if STEPS && !ONLY_TOTALS
#if LOOKS_BACK
    if (thread >= THREADS - 32) look_back(slot, split, total, of_lanes);
    local_barrier();
    carried = of_lanes[0];
#endif
    if (own_row < rows) {
      ga_state before = ga_combine(carried, ga_combine(far, near));
      ga_state_step running = ga_resume(AFTER_STRETCHES(before));
      UNROLLED for (int u = 0; u < UNROLL; u++) {
        if (END_TO_END && (heads >> u % 32 & 1)) running = ga_identity_step();
        ga_state_step next = ga_combine_step(running, own[u * width]);
        own[u * width] = EXCLUSIVE ? running : next;
        running = next;
      }
    }
#elif !ONLY_TOTALS
    if (own_row < rows) {
      ga_state running = ga_identity();
      UNROLLED for (int u = 0; u < UNROLL; u++) {
        if (END_TO_END && (heads >> u % 32 & 1)) running = near = far = ga_identity();
        ga_state next = ga_combine(running, own[u * width]);
        own[u * width] = ga_combine(far, ga_combine(near, EXCLUSIVE ? running : next));
        running = next;
      }
    }
#endif
#if LOOKS_BACK && !STEPS
    if (thread >= THREADS - 32) look_back(slot, split, total, of_lanes);
    local_barrier();
    carried = of_lanes[0];
#else
    local_barrier();
#endif
#endif

#if !ONLY_TOTALS
    write_element w[UNROLL];
    FOR_EACH_MOVED(rows, write_load(&w[u], PLACE(r), GA_ARGS))
    GA_LOADS_FIRST();
    FOR_EACH_MOVED(rows, {
      w[u].argument = FINISHED(tile[u * lanes * width + thread]);
      write_compute(&w[u], PLACE(r), GA_ARGS);
      write_store(&w[u], PLACE(r), GA_ARGS);
    })
#endif
#if !IN_TURN
    carried = ga_combine(carried, of_lanes[column]);
#endif
    start += height;
    rows = next_rows;
  } while (left > 0);

#if ONLY_TOTALS
  if (active && lane == 0) {
    write_element w;
    w.argument = carried;
    write_compute(&w, line, split, GA_ARGS);
    write_store(&w, line, split, GA_ARGS);
  }
#endif
}
