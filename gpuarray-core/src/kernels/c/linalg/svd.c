// One-sided Jacobi, which turns the columns of a square matrix until they are orthogonal. U comes from
// their QR factorisation, so it is orthonormal where some are zero too.

// Gives whether the pair, if it `exists`, needed turning.
WITHIN_KERNEL bool orthogonalise(int x, int y, bool exists, TEAM_PARAMS) {
  int bottom = exists ? ROWS : 0;
  ga_number alpha = ZERO, beta = ZERO, gamma = ZERO, s;
  BY_ROWS(i, 0, bottom) {
    ga_number first = A(i, x), second = A(i, y);
    alpha = number(RE(alpha) + squared(first), 0);
    beta = number(RE(beta) + squared(second), 0);
    gamma = plus_product(gamma, conjugate(first), second);
  }
  alpha = sum_over(alpha, ROW_LANES, TEAM_ARGS);
  beta = sum_over(beta, ROW_LANES, TEAM_ARGS);
  gamma = sum_over(gamma, ROW_LANES, TEAM_ARGS);
  bool turns = is_coupled(RE(alpha), RE(beta), gamma, ROWS);
  if (turns) {
    ga_real c;
    rotation(RE(alpha), RE(beta), gamma, &c, &s);
    BY_ROWS(i, 0, ROWS) {
      TURN(A(i, x), A(i, y), c, s);
      if (HAS_VECTORS) TURN(B(i, x), B(i, y), c, s);
    }
  }
  return turns;
}

WITHIN_KERNEL ga_real norm_of_column(int j, TEAM_PARAMS) {
  ga_real largest = LEAST_NORMAL, squares = 0;
  STEPS(i, 0, ROWS) largest = fmax(largest, size_of(A(i, j)));
  ga_real scale = 1 / largest;
  STEPS(i, 0, ROWS) squares += squared(scaled(A(i, j), scale));
  return largest * sqrt(squares);
}

KERNEL void GA_GROUP_SIZE(THREADS) svd(GA_PARAMS) {
  START_TEAM;
  FETCH(a, 0);
  start_vectors(TEAM_ARGS);
  bool goes_on = true;
  _Pragma("unroll 1") for (int sweep = 1; goes_on; sweep++) {
    bool turned = false;
    PHASES(turn, 0, ROUNDS, 1) {
      PHASES(first, 0, PAIRS, COLUMN_LANES) {
        int pair = first + (IN_REGISTERS ? 0 : COLUMN_LANE);
        PAIR(x, y, turn, pair);
        turned |= orthogonalise(x, y, pair < PAIRS && x != y, TEAM_ARGS);
      }
      team_barrier();
    }
    goes_on = any_has(turned && sweep < MOST_SWEEPS, TEAM_ARGS);
  }
  BY_LANES(j, 0, COLUMNS) notes[j] = number(norm_of_column(j, TEAM_ARGS), 0);
  team_barrier();
  sort_columns(1, true, TEAM_ARGS);
#if HAS_VECTORS
  triangulate(TEAM_ARGS);
  BY_COLUMNS(j, 0, COLUMNS) BY_ROWS(i, 0, ROWS) B(i, j) = scaled(B(i, j), RE(A(j, j)) < 0 ? -1 : 1);
  team_barrier();
  multiply_reflectors(COLUMNS, TEAM_ARGS);
  DELIVER(a, 0);
  DELIVER(b, 1);
#endif
}
