// A team of threads, its lanes, works on one matrix `a` and perhaps a second, `b`. Each algorithm is
// written once for the three places where those can reside: the registers of a team of one, local
// memory, and global memory. Matrices are column-major. The lanes form a grid of ROW_LANES by
// COLUMN_LANES, and all teams of a group pass the same barriers.

#define IN_REGISTERS (RESIDENCE == 1)
#define IN_GLOBAL (RESIDENCE == 3)
#define LANES (ROW_LANES * COLUMN_LANES)
#define TEAMS (THREADS / LANES)
#define TEAM ((int)LID_0 / LANES)
#define LANE ((int)LID_0 % LANES)
#define ROW_LANE (LANE % ROW_LANES)
#define COLUMN_LANE (LANE / ROW_LANES)

// A wide `b` is cut into chunks of RIGHT columns, with a team for each. Past the last item a team
// repeats it, and stores nothing.
#ifndef IS_CHUNKED
#define IS_CHUNKED 0
#endif
#define IS_LIVE(team) ((ga_index)GID_0 * TEAMS + (team) < (ga_index)p.items)
#define ITEM(team) (IS_LIVE(team) ? (ga_index)GID_0 * TEAMS + (team) : (ga_index)p.items - 1)
#define MATRIX(team) (IS_CHUNKED ? GA_DIVIDE(ITEM(team), chunks) : ITEM(team))
#define CHUNK(team) (IS_CHUNKED ? ITEM(team) - MATRIX(team) * (ga_index)p.chunks : 0)

#if IN_REGISTERS
// Registers cannot be indexed, so every loop is unrolled in full.
#define SPAN(i, first, end, lane, lanes) \
  UNROLLED for (int i = 0; i < 4; i++) if (i >= (first) && i < (end))
#define AT(c, i, j) c[(j) * 4 + (i)]
#define DIAGONAL (ROWS < COLUMNS ? ROWS : COLUMNS)
#define PHASES(k, first, end, stride) SPAN(k, first, end, 0, 1)
#define RESIDENT
#define NOTED
#define team_barrier()
#else
#define SPAN(i, first, end, lane, lanes) \
  _Pragma("unroll 1") for (int i = (first) + (lane); i < (end); i += (lanes))
// A loop that holds barriers, and runs at least once. For each that might not, PoCL compiles all that
// follows twice.
#define PHASES(k, first, end, stride) \
  _Pragma("unroll 1") for (int k = (first), has_more = 1; has_more; k += (stride), has_more = k < (end))
#define ROWS ((int)p.rows)
#define COLUMNS ((int)p.columns)
#define RIGHT ((int)p.right)
// The lesser of ROWS and COLUMNS. Given that expression, NVIDIA's assembler sets only its low 16 bits.
#define DIAGONAL ((int)p.diagonal)
#define NOTED LOCAL_MEM_ARG
#if IN_GLOBAL
#define AT(c, i, j) c[(ga_long)(j) * (int)p.pitch + (i)]
#define RESIDENT GLOBAL_MEM
#define team_barrier() ga_global_barrier()
#else
#define AT(c, i, j) c[(j) * (int)p.pitch + (i)]
#define RESIDENT LOCAL_MEM_ARG
#define team_barrier() local_barrier()
#endif
#endif

#define A(i, j) AT(a, i, j)
#define B(i, j) AT(b, i, j)
// Every lane takes each step. The other loops share theirs out.
#define STEPS(k, first, end) SPAN(k, first, end, 0, 1)
#define BY_LANES(i, first, end) SPAN(i, first, end, LANE, LANES)
#define BY_ROWS(i, first, end) SPAN(i, first, end, ROW_LANE, ROW_LANES)
#define BY_COLUMNS(j, first, end) SPAN(j, first, end, COLUMN_LANE, COLUMN_LANES)

// `notes` has NOTES numbers for the team. The rest are the group's.
#define TEAM_PARAMS                                                                     \
  RESIDENT ga_number *a, RESIDENT ga_number *b, NOTED ga_number *notes,                 \
      LOCAL_MEM_ARG ga_number *tile, LOCAL_MEM_ARG ga_number *sums, LOCAL_MEM_ARG int *places, GA_PARAMS
#define TEAM_ARGS a, b, notes, tile, sums, places, GA_ARGS

// One array, since some drivers fail on a local array that is never used.
#define LOCAL_ARRAYS(threads, noted)                                     \
  LOCAL_MEM ga_number tile[CAPACITY + 2 * (threads) + (noted)];          \
  LOCAL_MEM_ARG ga_number* sums = tile + CAPACITY;                       \
  LOCAL_MEM_ARG int* places = (LOCAL_MEM_ARG int*)(sums + (threads))

#if IN_REGISTERS
#define START_TEAM   \
  LOCAL_ARRAYS(0, 0); \
  ga_number a[16], b[16], notes[4]
#elif IN_GLOBAL
#define START_TEAM                                                                   \
  LOCAL_ARRAYS(THREADS, NOTES);                                                      \
  NOTED ga_number* notes = sums + 2 * THREADS;                                       \
  RESIDENT ga_number* a = all_a + (ga_long)p.a_offset + MATRIX(0) * (ga_long)p.a_step; \
  RESIDENT ga_number* b = all_b + MATRIX(0) * (ga_long)p.b_step
#else
#define START_TEAM                                             \
  LOCAL_ARRAYS(THREADS, TEAMS * NOTES);                        \
  NOTED ga_number* notes = sums + 2 * THREADS + TEAM * NOTES;  \
  RESIDENT ga_number* a = tile + TEAM * (int)p.room;           \
  RESIDENT ga_number* b = a + (int)p.b_start
#endif

// The sum over each run of `width` threads, for all of them.
WITHIN_KERNEL ga_number sum_over(ga_number x, const int width, TEAM_PARAMS) {
  if (IN_REGISTERS || width == 1) return x;
  int own = LID_0, lane = own % width;
  sums[own] = x;
  team_barrier();
  UNROLLED for (int reach = width / 2; reach > 0; reach /= 2) {
    if (lane < reach) sums[own] = x = plus(x, sums[own + reach]);
    team_barrier();
  }
  x = sums[own - lane];
  team_barrier();
  return x;
}

// The first `place` among those with the team's greatest `key`. A barrier must follow.
WITHIN_KERNEL int place_of_greatest(ga_real key, int place, TEAM_PARAMS) {
  if (IN_REGISTERS) return place;
  int own = LID_0;
  sums[own] = number(key, 0);
  places[own] = place;
  team_barrier();
  UNROLLED for (int reach = LANES / 2; reach > 0; reach /= 2) {
    if (LANE < reach) {
      ga_real other = RE(sums[own + reach]);
      int there = places[own + reach];
      if (other > key || (other == key && there < place)) {
        sums[own] = number(key = other, 0);
        places[own] = place = there;
      }
    }
    team_barrier();
  }
  return places[own - LANE];
}

// Exchanges line k of `c` with a later one of its `lines`. `element(c, line, n)` names the elements.
#define IN_ROW(c, line, n) AT(c, line, n)
#define IN_COLUMN(c, line, n) AT(c, n, line)
#if IN_REGISTERS
#define EXCHANGE(c, element, k, other, lines, length)                      \
  STEPS(line, k + 1, lines) STEPS(n, 0, length) {                          \
    ga_number first = element(c, k, n), second = element(c, line, n);      \
    element(c, k, n) = line == other ? second : first;                     \
    element(c, line, n) = line == other ? first : second;                  \
  }
#else
#define EXCHANGE(c, element, k, other, lines, length)  \
  BY_LANES(n, 0, (length)) {                           \
    ga_number first = element(c, k, n);                \
    element(c, k, n) = element(c, other, n);           \
    element(c, other, n) = first;                      \
  }
#endif

