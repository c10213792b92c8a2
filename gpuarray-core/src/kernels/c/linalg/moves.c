// Moves matrices between their stages and where they reside. A group goes through all its elements in
// row-major order, by way of local memory, so that neighbouring threads touch neighbouring addresses.

// Where a matrix is this small, finding its elements would cost more than factorising it. So its
// numbers are constants, which are those that `teams.rs` would pass.
#if IN_REGISTERS
#define a_in_size (ROWS * COLUMNS)
#define a_in_width COLUMNS
#define a_out_size (ROWS * KEPT_COLUMNS)
#define a_out_width KEPT_COLUMNS
#define b_in_size (ROWS * RIGHT)
#define b_in_width RIGHT
#define b_out_size b_in_size
#define b_out_width RIGHT
#define skew (KEPT_COLUMNS < COLUMNS)
#define pitch ROWS
#define b_start a_in_size
#define room ((a_in_size + b_in_size) | 1)
#define GIVEN(name) (name)
#define OVER(e, name) ((int)((ga_uint)(e) / (name)))
#define ALL_AT_ONCE UNROLLED
#define OWN_ELEMENTS(is_b) STEPS(j, 0, is_b ? RIGHT : COLUMNS) STEPS(i, 0, ROWS)
#define TO_REGISTERS(c, is_b) OWN_ELEMENTS(is_b) AT(c, i, j) = IN_TILE(TEAM, is_b, i, j)
#define FROM_REGISTERS(c, is_b) OWN_ELEMENTS(is_b) IN_TILE(TEAM, is_b, i, j) = AT(c, i, j)
#else
#define GIVEN(name) ((int)p.name)
#define OVER GA_DIVIDE
#define ALL_AT_ONCE
#define TO_REGISTERS(c, is_b)
#define FROM_REGISTERS(c, is_b)
#endif

// Passes on unless this thread has an element of a stage, among the THREADS from `first`. Otherwise it
// declares that element's team, row and column.
#define LOCATE(stage, first, is_b)                                          \
  int e = (first) + (int)LID_0;                                             \
  if ((IN_REGISTERS ? (first) : e) >= TEAMS * GIVEN(stage##_size)) continue; \
  int team = OVER(e, stage##_size), within = e - team * GIVEN(stage##_size); \
  int i = OVER(within, stage##_width), j = within - i * GIVEN(stage##_width); \
  ga_index column = j + (is_b ? CHUNK(team) * RIGHT : 0);                   \
  bool exists = !(is_b && IS_CHUNKED) || column < (ga_index)p.all_right;    \
  column = exists ? column : (ga_index)p.all_right - 1

#define IN_TILE(team, is_b, i, j) \
  tile[(team) * GIVEN(room) + (is_b ? GIVEN(b_start) : 0) + (j) * GIVEN(pitch) + (i)]

#if IN_GLOBAL
#define FETCH(c, is_b)
#define DELIVER(c, is_b)
#else
// A right side may be solved in place, so a surplus thread must not read another's element of it.
#define IS_FETCHED(is_b) (!is_b || (IS_LIVE(team) && exists))
#define FETCH(c, is_b)                                                                \
  for (int first = 0; first < TEAMS * GIVEN(c##_in_size); first += UNROLL * THREADS) { \
    c##_in_element x[UNROLL];                                                         \
    UNROLLED for (int u = 0; u < UNROLL; u++) {                                       \
      LOCATE(c##_in, first + u * THREADS, is_b);                                      \
      if (IS_FETCHED(is_b)) c##_in_load(&x[u], MATRIX(team), i, column, GA_ARGS);     \
    }                                                                                 \
    GA_LOADS_FIRST();                                                                 \
    UNROLLED for (int u = 0; u < UNROLL; u++) {                                       \
      LOCATE(c##_in, first + u * THREADS, is_b);                                      \
      x[u].result.v0 = ZERO;                                                          \
      if (IS_FETCHED(is_b)) c##_in_compute(&x[u], MATRIX(team), i, column, GA_ARGS);  \
      IN_TILE(team, is_b, i, j) = x[u].result.v0;                                     \
    }                                                                                 \
  }                                                                                   \
  local_barrier();                                                                    \
  TO_REGISTERS(c, is_b)

// With a skew of 1, the stage's one column is the diagonal.
#define DELIVER(c, is_b)                                                                  \
  FROM_REGISTERS(c, is_b);                                                                \
  local_barrier();                                                                        \
  ALL_AT_ONCE for (int first = 0; first < TEAMS * GIVEN(c##_out_size); first += THREADS) { \
    LOCATE(c##_out, first, is_b);                                                         \
    ga_number x = IN_TILE(team, is_b, i, is_b ? j : j + i * GIVEN(skew));                 \
    if (IS_LIVE(team) && exists) PUT(c##_out, MATRIX(team), i, column, x);                \
  }
#endif

#define PUT(stage, matrix, i, j, value)           \
  do {                                            \
    stage##_element put;                          \
    stage##_load(&put, matrix, i, j, GA_ARGS);    \
    put.argument.v0 = value;                      \
    stage##_compute(&put, matrix, i, j, GA_ARGS); \
    stage##_store(&put, matrix, i, j, GA_ARGS);   \
  } while (0)

// Stores element i of the team's vector or status.
#define EMIT(stage, i, value) \
  if (IS_LIVE(TEAM) && CHUNK(TEAM) == 0) PUT(stage, MATRIX(TEAM), i, 0, value)

