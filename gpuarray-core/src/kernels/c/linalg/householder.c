// Householder reflectors, 1 - tau v v^H, in LAPACK's form: v starts with a 1 that is not stored.

// A loop that only loads, and has several loads in flight.
#if IN_REGISTERS
#define BY_MANY_ROWS BY_ROWS
#else
#define BY_MANY_ROWS(i, first, end) \
  _Pragma("unroll 4") for (int i = (first) + ROW_LANE; i < (end); i += ROW_LANES)
#endif

// Takes `factor` times column k from these rows of column j.
WITHIN_KERNEL void subtract_column(int j, int k, ga_number factor, int top, int bottom, TEAM_PARAMS) {
#if IN_REGISTERS
  STEPS(i, top, bottom) A(i, j) = less_product(A(i, j), A(i, k), factor);
#else
  // The compiler would not move a load past a store by itself.
  int i = top + ROW_LANE;
  _Pragma("unroll 1") for (; i + 3 * ROW_LANES < bottom; i += 4 * ROW_LANES) {
    ga_number y[4];
    UNROLLED for (int u = 0; u < 4; u++) {
      y[u] = less_product(A(i + u * ROW_LANES, j), A(i + u * ROW_LANES, k), factor);
    }
    UNROLLED for (int u = 0; u < 4; u++) A(i + u * ROW_LANES, j) = y[u];
  }
  SPAN(rest, i, bottom, 0, ROW_LANES) A(rest, j) = less_product(A(rest, j), A(rest, k), factor);
#endif
}

// If it `exists`, makes the reflector that clears column k below row `top`, and gives its tau.
WITHIN_KERNEL ga_number make_reflector(int top, int k, bool exists, TEAM_PARAMS) {
  ga_number alpha = exists ? A(top, k) : ZERO;
  ga_real tail = 0;
  // An element whose square underflows must still show, since it decides the sign.
  BY_LANES(i, top + 1, ROWS) {
    ga_number x = A(i, k);
    tail += size_of(x) == 0 ? 0 : squared(x) + LEAST_NORMAL;
  }
  ga_number total = sum_over(number(tail, 0), LANES, TEAM_ARGS);
  ga_real squares = RE(total) + squared(alpha);
  bool acts = (RE(total) > 0 || IM(alpha) != 0) && squares > NEGLIGIBLE;
  ga_real beta = -copysign(sqrt(squares), RE(alpha));
  ga_number gap = number(RE(alpha) - beta, IM(alpha));
  ga_number scale = acts ? over(ONE, gap) : ZERO;
  BY_LANES(i, top + 1, ROWS) A(i, k) = times(A(i, k), scale);
  if (LANE == 0 && acts) A(top, k) = number(beta, 0);
  team_barrier();
  return acts ? number(-RE(gap) / beta, -IM(gap) / beta) : ZERO;
}

// Applies the reflector in column k to the later columns.
WITHIN_KERNEL void apply_reflector(int k, ga_number tau, TEAM_PARAMS) {
  PHASES(first, k + 1, COLUMNS, COLUMN_LANES) {
    int j = first + (IN_REGISTERS ? 0 : COLUMN_LANE), bottom = j < COLUMNS ? ROWS : 0;
    bool has_top = ROW_LANE == 0 && j < COLUMNS;
    ga_number sum = has_top ? A(k, j) : ZERO;
    BY_MANY_ROWS(i, k + 1, bottom) sum = plus_product(sum, conjugate(A(i, k)), A(i, j));
    sum = times(sum_over(sum, ROW_LANES, TEAM_ARGS), tau);
    if (has_top) A(k, j) = less_product(A(k, j), ONE, sum);
    subtract_column(j, k, sum, k + 1, bottom, TEAM_ARGS);
  }
  team_barrier();
}

// Leaves R in `a` with the vectors below it, and each tau in `notes`.
WITHIN_KERNEL void triangulate(TEAM_PARAMS) {
  PHASES(k, 0, DIAGONAL, 1) {
    ga_number tau = make_reflector(k, k, true, TEAM_ARGS);
    if (LANE == 0) notes[k] = tau;
    apply_reflector(k, conjugate(tau), TEAM_ARGS);
  }
}

// Replaces the first `count` columns by those of Q. Any later ones start as the identity's.
WITHIN_KERNEL void multiply_reflectors(int count, TEAM_PARAMS) {
  PHASES(n, 0, COLUMNS, 1) {
    int k = COLUMNS - 1 - n;
    ga_number tau = k < count ? notes[k] : ZERO;
    apply_reflector(k, tau, TEAM_ARGS);
    BY_LANES(i, 0, ROWS) {
      A(i, k) = i < k ? ZERO : less_product(i == k ? ONE : ZERO, tau, i == k ? ONE : A(i, k));
    }
    team_barrier();
  }
}

