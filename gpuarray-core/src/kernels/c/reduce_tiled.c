// Folds a broadcast whose operands are far smaller than it is. A thread takes TALL x WIDE outputs,
// and DOWN x ACROSS threads take a tile. What depends on a row or a column alone is computed once
// for the tile, a chunk of the depth at a time, and read from local memory. LANES such sets of
// threads share out each chunk. A group takes one of p.splits stretches of the depth.

#define TILE_THREADS (DOWN * ACROSS)
#define LANES (THREADS / TILE_THREADS)
#define TILE_ROWS (DOWN * TALL)
#define TILE_COLUMNS (ACROSS * WIDE)
#define EACH_OUTPUT UNROLLED for (int u = 0; u < TALL; u++) UNROLLED for (int v = 0; v < WIDE; v++)

// A thread's outputs are interleaved with its neighbours', so that their stores are adjacent. In
// local memory its values lie together, to be read as one word.
typedef struct __attribute__((aligned(LEFT_ALIGNMENT))) { read_left at[TALL]; } left_run;
typedef struct __attribute__((aligned(RIGHT_ALIGNMENT))) { read_right at[WIDE]; } right_run;

// Names the `line` and the `step` of each value of a side that this thread fetches. Neighbouring
// threads take neighbours in memory.
#define FETCHES(lines) ((lines * CHUNK + THREADS - 1) / THREADS)
#define EACH_FETCH(lines, along_depth, statement)                          \
  UNROLLED for (int f = 0; f < FETCHES(lines); f++) {                      \
    ga_uint place = thread + f * THREADS;                                  \
    int line = along_depth ? place / CHUNK : place % lines;                \
    int step = along_depth ? place % CHUNK : place / lines;                \
    if (lines * CHUNK >= THREADS || place < lines * CHUNK) { statement; }  \
  }

WITHIN_KERNEL ga_index at_most(ga_index i, ga_index last) { return i < last ? i : last; }

KERNEL void GA_GROUP_SIZE(THREADS) reduce_tiled(GA_PARAMS) {
  // The extra run spreads a line over the memory banks.
#if HAS_LEFT
  LOCAL_MEM left_run lefts[CHUNK][DOWN + (DOWN > 1)];
#endif
  LOCAL_MEM right_run rights[CHUNK][ACROSS + (ACROSS > 1)];
#if LANES > 1
  LOCAL_MEM ga_state handed_over[TALL * WIDE][THREADS / 2];
#endif
  ga_uint thread = (ga_uint)LID_0 % THREADS;
  int x = thread % ACROSS, y = thread / ACROSS % DOWN, lane = thread / TILE_THREADS;
  ga_index group = GID_0, band = GA_DIVIDE(group, across), layer = GA_DIVIDE(band, down);
  ga_index batch = GA_DIVIDE(layer, splits), split = layer - batch * (ga_index)p.splits;
  ga_index first_column = (group - band * (ga_index)p.across) * TILE_COLUMNS;
  ga_index first_row = (band - layer * (ga_index)p.down) * TILE_ROWS;
  ga_index start = split * (ga_index)p.span;
  ga_index end = start + at_most((ga_index)p.length - start, p.span);

  // Beyond an edge the last row or column is computed again, and not stored.
#define ROW(line) at_most(first_row + (line), (ga_index)p.rows - 1)
#define COLUMN(line) at_most(first_column + (line), (ga_index)p.columns - 1)
#define OUTPUT batch, ROW(y + u * DOWN), COLUMN(x + v * ACROSS)
  read_fixed fixed[TALL][WIDE];
  ga_state total[TALL][WIDE];
  EACH_OUTPUT {
    fixed[u][v] = read_fixed_at(OUTPUT, 0, GA_ARGS);
    total[u][v] = ga_identity();
  }

#pragma unroll 1
  for (; start < end; start += CHUNK) {
#define DEPTH at_most(start + step, end - 1)
#if HAS_LEFT
    read_left new_left[FETCHES(TILE_ROWS)];
    EACH_FETCH(TILE_ROWS, LEFT_ALONG_DEPTH,
               new_left[f] = read_left_at(batch, ROW(line), 0, DEPTH, GA_ARGS))
#endif
    read_right new_right[FETCHES(TILE_COLUMNS)];
    EACH_FETCH(TILE_COLUMNS, RIGHT_ALONG_DEPTH,
               new_right[f] = read_right_at(batch, 0, COLUMN(line), DEPTH, GA_ARGS))
    local_barrier();
#if HAS_LEFT
    EACH_FETCH(TILE_ROWS, LEFT_ALONG_DEPTH, lefts[step][line % DOWN].at[line / DOWN] = new_left[f])
#endif
    EACH_FETCH(TILE_COLUMNS, RIGHT_ALONG_DEPTH,
               rights[step][line % ACROSS].at[line / ACROSS] = new_right[f])
    local_barrier();

    // Each chunk has a subtotal, which bounds the rounding error of a long sum.
#if SUBTOTALS
    ga_state subtotal[TALL][WIDE];
    EACH_OUTPUT subtotal[u][v] = ga_identity();
#else
#define subtotal total
#endif
    int steps = at_most(end - start, CHUNK);
    enum { unroll = UNROLL };
#pragma unroll unroll
    for (int step = lane; step < steps; step += LANES) {
#if HAS_LEFT
      left_run left = lefts[step][y];
#else
      left_run left = {0};
#endif
      right_run right = rights[step][x];
      EACH_OUTPUT {
        ga_state pair =
            read_pair(left.at[u], right.at[v], fixed[u][v], OUTPUT, start + step, GA_ARGS);
        subtotal[u][v] = ga_combine(subtotal[u][v], pair);
      }
    }
#if SUBTOTALS
    EACH_OUTPUT total[u][v] = ga_combine(total[u][v], subtotal[u][v]);
#endif
  }

#if LANES > 1
#pragma unroll 1
  for (ga_uint staying = THREADS / 2; staying >= TILE_THREADS; staying /= 2) {
    if (thread >= staying && thread < 2 * staying) {
      EACH_OUTPUT handed_over[u * WIDE + v][thread - staying] = total[u][v];
    }
    local_barrier();
    if (thread < staying) {
      EACH_OUTPUT total[u][v] = ga_combine(total[u][v], handed_over[u * WIDE + v][thread]);
    }
    local_barrier();
  }
#endif

  EACH_OUTPUT {
    ga_index row = first_row + y + u * DOWN, column = first_column + x + v * ACROSS;
    if (lane == 0 && row < (ga_index)p.rows && column < (ga_index)p.columns) {
      write_element e;
      e.argument = total[u][v];
      write_load(&e, batch, row, column, split, GA_ARGS);
      write_compute(&e, batch, row, column, split, GA_ARGS);
      write_store(&e, batch, row, column, split, GA_ARGS);
    }
  }
}
