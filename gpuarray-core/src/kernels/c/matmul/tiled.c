// Matrix products by tiles. A group of DOWN x ACROSS threads takes a tile of the result and one of
// p.splits stretches of the terms, and each thread keeps ROWS x COLUMNS sums in registers.
//
// The factors pass through local memory in slabs of DEPTH terms. One slab is multiplied while the
// next is fetched, so a step needs one barrier. A "line" is a row on the left and a column on the
// right. A thread's lines come in runs of RUN neighbours, which it reads as one word.

#define HEIGHT (DOWN * ROWS)
#define WIDTH (ACROSS * COLUMNS)
// The runs in one term of a slab. The spare one spreads a line over the memory banks.
#define PITCH(lines) ((lines) / RUN + 1)
#define RIGHT_START (DEPTH * PITCH(HEIGHT))
#define SLAB (RIGHT_START + DEPTH * PITCH(WIDTH))

typedef struct __attribute__((aligned(RUN_BYTES))) { ga_sum at[RUN]; } ga_run;

// Where a thread's element u is in a slab. Neighbouring threads take neighbours in memory.
#define SHARE(lines) ((lines) * DEPTH / THREADS)
#define INNER(u, extent) (thread % (extent) + (u) * THREADS % (extent))
#define OUTER(u, extent) (thread / (extent) + (u) * THREADS / (extent))
#define LINE_OF(u, lines, along_depth) (along_depth ? OUTER(u, DEPTH) : INNER(u, lines))
#define TERM_OF(u, lines, along_depth) (along_depth ? INNER(u, DEPTH) : OUTER(u, lines))

// Defines side_fetch, which starts to load `terms` terms from k on, and side_stash, which puts them
// in a slab, padded with zeros. Lines past the last repeat it, and their sums are never stored.
#define DEFINE_FACTOR(side, LINES, ALONG_DEPTH, extent)                                       \
  WITHIN_KERNEL void side##_fetch(                                                            \
      side##_element* e, ga_index batch, ga_index first, ga_index k, int terms, GA_PARAMS) {  \
    ga_uint thread = LID_0;                                                                   \
    UNROLLED for (int u = 0; u < SHARE(LINES); u++) {                                         \
      int term = TERM_OF(u, LINES, ALONG_DEPTH), line = LINE_OF(u, LINES, ALONG_DEPTH);       \
      if (terms == DEPTH || term < terms) {                                                   \
        side##_load(&e[u], batch, WITHIN(first + line, p.extent), k + term, GA_ARGS);         \
      }                                                                                       \
    }                                                                                         \
  }                                                                                           \
  WITHIN_KERNEL void side##_stash(LOCAL_MEM_ARG ga_run* slab,                                 \
      side##_element* e, ga_index batch, ga_index first, ga_index k, int terms, GA_PARAMS) {  \
    ga_uint thread = LID_0;                                                                   \
    UNROLLED for (int u = 0; u < SHARE(LINES); u++) {                                         \
      int term = TERM_OF(u, LINES, ALONG_DEPTH), line = LINE_OF(u, LINES, ALONG_DEPTH);       \
      ga_sum value = zero();                                                                  \
      if (terms == DEPTH || term < terms) {                                                   \
        side##_compute(&e[u], batch, WITHIN(first + line, p.extent), k + term, GA_ARGS);      \
        value = e[u].result.v0;                                                               \
      }                                                                                       \
      ((LOCAL_MEM_ARG ga_sum*)slab)[term * PITCH(LINES) * RUN + line] = value;                \
    }                                                                                         \
  }
DEFINE_FACTOR(left, HEIGHT, LEFT_ALONG_DEPTH, rows)
DEFINE_FACTOR(right, WIDTH, RIGHT_ALONG_DEPTH, columns)

WITHIN_KERNEL void multiply_slab(
    ga_sum sums[ROWS][COLUMNS], LOCAL_MEM_ARG const ga_run* slab, int y, int x) {
  // AMD's compiler would load the whole slab ahead of the products, and run out of registers.
#ifdef __AMDGCN__
#pragma unroll 1
#else
#pragma unroll
#endif
  for (int term = 0; term < DEPTH; term++) {
    ga_run a[ROWS / RUN], b[COLUMNS / RUN];
    UNROLLED for (int r = 0; r < ROWS / RUN; r++) a[r] = slab[term * PITCH(HEIGHT) + r * DOWN + y];
    UNROLLED for (int c = 0; c < COLUMNS / RUN; c++) {
      b[c] = slab[RIGHT_START + term * PITCH(WIDTH) + c * ACROSS + x];
    }
    UNROLLED for (int r = 0; r < ROWS; r++) {
      UNROLLED for (int c = 0; c < COLUMNS; c++) {
        sums[r][c] = multiply_add(a[r / RUN].at[r % RUN], b[c / RUN].at[c % RUN], sums[r][c]);
      }
    }
  }
}

KERNEL void GA_GROUP_SIZE_SHARING(THREADS, SHARING) matmul_tiled(GA_PARAMS) {
  LOCAL_MEM ga_run slabs[2 * SLAB];
  ga_index group = GID_0, band = GA_DIVIDE(group, across), layer = GA_DIVIDE(band, down);
  ga_index batch = GA_DIVIDE(layer, splits), split = layer - batch * (ga_index)p.splits;
  ga_index top = (band - layer * (ga_index)p.down) * HEIGHT;
  ga_index edge = (group - band * (ga_index)p.across) * WIDTH;
  ga_index k = split * (ga_index)p.span, length = (ga_index)p.depth - k;
  if (length > (ga_index)p.span) length = p.span;
  ga_index end = k + length;
  // Local memory serves whole runs twice as fast when pairs of threads read the same one.
  ga_uint thread = LID_0;
  int x = thread / 2 % ACROSS, y = thread / (2 * ACROSS) * 2 + thread % 2;

  ga_sum sums[ROWS][COLUMNS];
  UNROLLED for (int r = 0; r < ROWS; r++) {
    UNROLLED for (int c = 0; c < COLUMNS; c++) sums[r][c] = zero();
  }

  // The first slab takes the odd terms, so that the loop checks no bounds.
  left_element a[SHARE(HEIGHT)];
  right_element b[SHARE(WIDTH)];
  int terms = (length - 1) % DEPTH + 1, current = 0;
  left_fetch(a, batch, top, k, terms, GA_ARGS);
  right_fetch(b, batch, edge, k, terms, GA_ARGS);
  GA_LOADS_FIRST();
  left_stash(slabs, a, batch, top, k, terms, GA_ARGS);
  right_stash(slabs + RIGHT_START, b, batch, edge, k, terms, GA_ARGS);
#pragma unroll 1
  for (k += terms; k <= end; k += DEPTH) {
    if (k < end) {
      left_fetch(a, batch, top, k, DEPTH, GA_ARGS);
      right_fetch(b, batch, edge, k, DEPTH, GA_ARGS);
    }
    // Here the barrier also keeps the compiler from moving the loads down to their use.
    local_barrier();
    multiply_slab(sums, slabs + current, y, x);
    current = SLAB - current;
    if (k < end) {
      left_stash(slabs + current, a, batch, top, k, DEPTH, GA_ARGS);
      right_stash(slabs + current + RIGHT_START, b, batch, edge, k, DEPTH, GA_ARGS);
    }
  }

  // The sums leave through local memory, one row of each thread at a time. That way neighbouring
  // threads store neighbours, and the store's code is not repeated for every sum.
#pragma unroll 1
  for (int pass = 0; pass < ROWS; pass++) {
    local_barrier();
    UNROLLED for (int c = 0; c < COLUMNS / RUN; c++) {
      ga_run run;
      UNROLLED for (int i = 0; i < RUN; i++) run.at[i] = sums[0][c * RUN + i];
      slabs[y * PITCH(WIDTH) + c * ACROSS + x] = run;
    }
    UNROLLED for (int r = 1; r < ROWS; r++) {
      UNROLLED for (int c = 0; c < COLUMNS; c++) sums[r - 1][c] = sums[r][c];
    }
    local_barrier();
    ga_index first_row = top + pass / RUN * DOWN * RUN + pass % RUN;
#pragma unroll 1
    for (ga_uint first = thread; first < COLUMNS * THREADS; first += STORES * THREADS) {
      write_element e[STORES];
      UNROLLED for (int u = 0; u < STORES; u++) {
        int place_y = (first + u * THREADS) / WIDTH, place_x = (first + u * THREADS) % WIDTH;
        ga_index row = first_row + place_y * RUN, column = edge + place_x;
        e[u].argument.v0 = ((LOCAL_MEM_ARG ga_sum*)slabs)[place_y * PITCH(WIDTH) * RUN + place_x];
        if (row < (ga_index)p.rows && column < (ga_index)p.columns) {
          write_load(&e[u], batch, row, column, split, GA_ARGS);
        }
      }
      UNROLLED for (int u = 0; u < STORES; u++) {
        int place_y = (first + u * THREADS) / WIDTH, place_x = (first + u * THREADS) % WIDTH;
        ga_index row = first_row + place_y * RUN, column = edge + place_x;
        if (row < (ga_index)p.rows && column < (ga_index)p.columns) {
          write_compute(&e[u], batch, row, column, split, GA_ARGS);
          write_store(&e[u], batch, row, column, split, GA_ARGS);
        }
      }
    }
  }
}
