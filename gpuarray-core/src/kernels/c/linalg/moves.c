// Moves matrices between their stages and where they reside. A group goes through all its elements in
// row-major order, by way of local memory, so that neighbouring threads touch neighbouring addresses.

// Declares the team, row and column of the group's element `e` of a stage.
#define LOCATE(stage, e, is_b)                                           \
  int team = GA_DIVIDE(e, stage##_size);                                 \
  int within = (e) - team * (int)p.stage##_size;                         \
  int i = GA_DIVIDE(within, stage##_width);                              \
  int j = within - i * (int)p.stage##_width;                             \
  ga_index column = j + (is_b ? CHUNK(team) * (ga_index)p.right : 0);    \
  bool exists = !(is_b && IS_CHUNKED) || column < (ga_index)p.all_right; \
  column = exists ? column : (ga_index)p.all_right - 1

#define IN_TILE(team, is_b, i, j) \
  tile[(team) * (int)p.room + (is_b ? (int)p.b_start : 0) + (j) * (int)p.pitch + (i)]

#if IN_REGISTERS
#define OWN_ELEMENTS(is_b) STEPS(j, 0, is_b ? RIGHT : COLUMNS) STEPS(i, 0, ROWS)
#define TO_REGISTERS(c, is_b) OWN_ELEMENTS(is_b) AT(c, i, j) = IN_TILE(TEAM, is_b, i, j)
#define FROM_REGISTERS(c, is_b) OWN_ELEMENTS(is_b) IN_TILE(TEAM, is_b, i, j) = AT(c, i, j)
#else
#define TO_REGISTERS(c, is_b)
#define FROM_REGISTERS(c, is_b)
#endif

#if IN_GLOBAL
#define FETCH(c, is_b)
#define DELIVER(c, is_b)
#else
#define FETCH(c, is_b)                                                           \
  for (int first = LID_0, last = TEAMS * (int)p.c##_in_size - 1; first <= last;  \
       first += UNROLL * THREADS) {                                              \
    c##_in_element x[UNROLL];                                                    \
    UNROLLED for (int u = 0; u < UNROLL; u++) {                                  \
      int e = first + u * THREADS;                                               \
      if (e > last) continue;                                                    \
      LOCATE(c##_in, e, is_b);                                                   \
      c##_in_load(&x[u], MATRIX(team), i, column, GA_ARGS);                      \
    }                                                                            \
    GA_LOADS_FIRST();                                                            \
    UNROLLED for (int u = 0; u < UNROLL; u++) {                                  \
      int e = first + u * THREADS;                                               \
      if (e > last) continue;                                                    \
      LOCATE(c##_in, e, is_b);                                                   \
      c##_in_compute(&x[u], MATRIX(team), i, column, GA_ARGS);                   \
      IN_TILE(team, is_b, i, j) = x[u].result.v0;                                \
    }                                                                            \
  }                                                                              \
  local_barrier();                                                               \
  TO_REGISTERS(c, is_b)

// With a skew of 1, the stage's one column is the diagonal.
#define DELIVER(c, is_b)                                                           \
  FROM_REGISTERS(c, is_b);                                                         \
  local_barrier();                                                                 \
  for (int e = LID_0; e < TEAMS * (int)p.c##_out_size; e += THREADS) {             \
    LOCATE(c##_out, e, is_b);                                                      \
    ga_number x = IN_TILE(team, is_b, i, is_b ? j : j + i * (int)p.skew);          \
    if (IS_LIVE(team) && exists) PUT(c##_out, MATRIX(team), i, column, x);         \
  }
#endif

#define PUT(stage, matrix, i, j, value)                \
  do {                                                 \
    stage##_element put;                               \
    stage##_load(&put, matrix, i, j, GA_ARGS);         \
    put.argument.v0 = value;                           \
    stage##_compute(&put, matrix, i, j, GA_ARGS);      \
    stage##_store(&put, matrix, i, j, GA_ARGS);        \
  } while (0)

// Stores element i of the team's vector or status.
#define EMIT(stage, i, value) \
  if (IS_LIVE(TEAM) && CHUNK(TEAM) == 0) PUT(stage, MATRIX(TEAM), i, 0, value)

