// A group takes a tile of the result, and the window a chunk at a time. It copies that chunk's
// weights to local memory, with the patch of the input that they reach. A thread has the sums of a
// run of neighbours, DOWN a column or else along a row, so each element that it reads serves RUN terms.

#if DOWN
#define TILE_WIDTH LANES
#define TILE_HEIGHT (THREADS / LANES * RUN)
#else
#define TILE_WIDTH (LANES * RUN)
#define TILE_HEIGHT (THREADS / LANES)
#endif
#define TILE (THREADS * RUN)

#if GA_INDEX_BITS == 64
typedef ga_ulong unsigned_index;
#else
typedef ga_uint unsigned_index;
#endif

#define IS_INSIDE(i, extent) ((unsigned_index)(i) < (unsigned_index)(extent))

// The position on an axis of `extent` that coordinate `i` stands for.
WITHIN_KERNEL ga_index folded(ga_index i, ga_index extent) {
#if WRAPS
  if (IS_INSIDE(i, extent)) return i;
  return i < 0 ? extent - 1 - (-1 - i) % extent : i % extent;
#elif MIRRORS
  if (IS_INSIDE(i, extent)) return i;
  unsigned_index period = 2 * (unsigned_index)(extent - 1 + REPEATS_ENDS);
  unsigned_index phase = (unsigned_index)(i < 0 ? -i - REPEATS_ENDS : i) % (period > 0 ? period : 1);
  return IS_INSIDE(phase, extent) ? phase : period - REPEATS_ENDS - phase;
#else
  return i < 0 ? 0 : i < extent ? i : extent - 1;
#endif
}

// The sum of a chunk of `height` by `width`, less the terms to omit, for the output whose first
// element is at `patch`, and at row y and column x of the input.
WITHIN_KERNEL number careful_sum(LOCAL_MEM_ARG number* patch, LOCAL_MEM_ARG number* weights,
                                 int height, int width, ga_index y, ga_index x, GA_PARAMS) {
  number sum = 0;
#pragma unroll 1
  for (int i = 0; i < height; i++) {
#pragma unroll 1
    for (int j = 0; j < width; j++) {
      number weight = weights[i * (int)p.chunk_width + j];
      bool is_inside = IS_INSIDE(y + i, p.input_rows) & IS_INSIDE(x + j, p.input_columns);
      bool counts = (!OMITS_ZEROS | (weight != 0)) & (!OMITS_OUTSIDE | is_inside);
      if (counts) sum = fma(patch[i * (int)p.pitch + j], weight, sum);
    }
  }
  return sum;
}

KERNEL void GA_GROUP_SIZE(THREADS) correlate(GA_PARAMS) {
  LOCAL_MEM number patch[PATCH], weights[WEIGHTS];
  ga_index group = GID_0;
  ga_index band = GA_DIVIDE(group, across), plane = GA_DIVIDE(band, down);
  ga_index x0 = (group - band * (ga_index)p.across) * TILE_WIDTH;
  ga_index y0 = (band - plane * (ga_index)p.down) * TILE_HEIGHT;
  int thread = LID_0, pitch = p.pitch, high = p.chunk_height, wide = p.chunk_width;
  int x = (ga_uint)thread % LANES * (DOWN ? 1 : RUN), y = (ga_uint)thread / LANES * (DOWN ? RUN : 1);
  int cells = (TILE_HEIGHT + high - 1) * pitch, along = DOWN ? pitch : 1;

  weigh_element first;
  weigh_load(&first, 0, 0, GA_ARGS);
  weigh_compute(&first, 0, 0, GA_ARGS);
  number totals[RUN];
  UNROLLED for (int r = 0; r < RUN; r++) totals[r] = 0;

#pragma unroll 1
  for (ga_index chunk = 0; chunk < (ga_index)p.chunks; chunk++) {
    ga_index storey = GA_DIVIDE(chunk, chunks_across);
    ga_index i0 = storey * high, j0 = (chunk - storey * (ga_index)p.chunks_across) * wide;
    ga_index below = (ga_index)p.height - i0, beside = (ga_index)p.width - j0;
    int height = below < high ? below : high, width = beside < wide ? beside : wide;
    ga_index top = y0 + i0 - (ga_index)p.above, start = x0 + j0 - (ga_index)p.left;

#pragma unroll 1
    for (int k = thread; k < high * wide; k += THREADS) {
      int i = GA_DIVIDE(k, chunk_width), j = k - i * wide;
      bool is_tap = (i < height) & (j < width);
      weigh_element e;
      weigh_load(&e, is_tap ? i0 + i : 0, is_tap ? j0 + j : 0, GA_ARGS);
      weigh_compute(&e, is_tap ? i0 + i : 0, is_tap ? j0 + j : 0, GA_ARGS);
      weights[k] = is_tap ? e.result.v0 : 0;
    }
#pragma unroll 1
    for (int k = thread; k < cells; k += THREADS * LOADS) {
      read_element e[LOADS];
      ga_index row[LOADS], column[LOADS];
      bool is_inside[LOADS];
      UNROLLED for (int u = 0; u < LOADS; u++) {
        // Past the end a thread repeats a load, which costs less than a branch.
        int cell = k + u * THREADS < cells ? k + u * THREADS : k, i = GA_DIVIDE(cell, pitch);
        ga_index at_y = top + i, at_x = start + (cell - i * pitch);
        is_inside[u] = IS_INSIDE(at_y, p.input_rows) & IS_INSIDE(at_x, p.input_columns);
        row[u] = folded(at_y, p.input_rows);
        column[u] = folded(at_x, p.input_columns);
      }
      UNROLLED for (int u = 0; u < LOADS; u++) read_load(&e[u], plane, row[u], column[u], GA_ARGS);
      GA_LOADS_FIRST();
      UNROLLED for (int u = 0; u < LOADS; u++) {
        read_compute(&e[u], plane, row[u], column[u], GA_ARGS);
        number element = FILLS && !is_inside[u] ? first.result.v1 : e[u].result.v0;
        if (k + u * THREADS < cells) patch[k + u * THREADS] = element;
      }
    }
    local_barrier();

    number sums[RUN];
    UNROLLED for (int r = 0; r < RUN; r++) sums[r] = 0;
#pragma unroll 1
    for (int line = 0; line < (DOWN ? width : height); line++) {
      int at = y * pitch + x + line * (DOWN ? 1 : pitch), tap = line * (DOWN ? 1 : wide);
      number held[RUN - 1 + STEP];
      UNROLLED for (int r = 0; r < RUN - 1; r++, at += along) held[r] = patch[at];
#if RUN > 8
#pragma unroll 4
#else
#pragma unroll 2
#endif
      for (int k = 0; k < (DOWN ? height : width); k += STEP) {
        UNROLLED for (int s = 0; s < STEP; s++, at += along, tap += DOWN ? wide : 1) {
          held[RUN - 1 + s] = patch[at];
          number weight = weights[tap];
          UNROLLED for (int r = 0; r < RUN; r++) sums[r] = fma(held[r + s], weight, sums[r]);
        }
        UNROLLED for (int r = 0; r < RUN - 1; r++) held[r] = held[r + STEP];
      }
    }
    // A term that should not count adds 0 or else NaN, as does one that pads the last step.
    ga_uint doubts = 0;
    UNROLLED for (int r = 0; r < RUN; r++) doubts |= (ga_uint)(sums[r] != sums[r]) << r;
#pragma unroll 1
    for (int r = 0; doubts >> r != 0; r++) {
      int i = y + (DOWN ? r : 0), j = x + (DOWN ? 0 : r);
      number sum = careful_sum(patch + i * pitch + j, weights, height, width, top + i, start + j, GA_ARGS);
      UNROLLED for (int s = 0; s < RUN; s++) sums[s] = s == r && sums[s] != sums[s] ? sum : sums[s];
    }
    UNROLLED for (int r = 0; r < RUN; r++) totals[r] += sums[r];
    local_barrier();
  }

  // Neighbouring threads should store neighbours.
  UNROLLED for (int r = 0; r < RUN; r++) patch[y * TILE_WIDTH + x + r * (DOWN ? TILE_WIDTH : 1)] = totals[r];
  local_barrier();
#pragma unroll 1
  for (int k = thread; k < TILE; k += THREADS * STORES) {
    write_element e[STORES];
    ga_index row[STORES], column[STORES];
    bool exists[STORES];
    UNROLLED for (int u = 0; u < STORES; u++) {
      ga_uint cell = k + u * THREADS;
      row[u] = y0 + cell / TILE_WIDTH;
      column[u] = x0 + cell % TILE_WIDTH;
      exists[u] = (cell < TILE) & (row[u] < (ga_index)p.rows) & (column[u] < (ga_index)p.columns);
      if (exists[u]) write_load(&e[u], plane, row[u], column[u], GA_ARGS);
    }
    UNROLLED for (int u = 0; u < STORES; u++) {
      if (!exists[u]) continue;
      e[u].argument.v0 = patch[k + u * THREADS];
      write_compute(&e[u], plane, row[u], column[u], GA_ARGS);
      write_store(&e[u], plane, row[u], column[u], GA_ARGS);
    }
  }
}
