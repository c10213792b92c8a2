// Two-sided Jacobi, on the lower triangle alone.

WITHIN_KERNEL ga_number element_at(int i, int j, TEAM_PARAMS) {
  ga_number x = A(i > j ? i : j, i > j ? j : i);
  return i > j ? x : conjugate(x);
}

WITHIN_KERNEL void set_element(int i, int j, ga_number x, TEAM_PARAMS) {
  A(i > j ? i : j, i > j ? j : i) = i > j ? x : conjugate(x);
}

// Notes each pair's cosine and sine, and makes its own 2 x 2 block diagonal.
WITHIN_KERNEL bool choose_rotations(int turn, TEAM_PARAMS) {
  bool turned = false;
  BY_LANES(pair, 0, PAIRS) {
    PAIR(x, y, turn, pair);
    ga_real alpha = RE(A(x, x)), beta = RE(A(y, y)), c = 1;
    ga_number gamma = element_at(x, y, TEAM_ARGS), s = ZERO;
    if (x != y && is_coupled(alpha, beta, gamma, 1)) {
      ga_real shift = rotation(alpha, beta, gamma, &c, &s);
      A(x, x) = number(alpha - shift, 0);
      A(y, y) = number(beta + shift, 0);
      set_element(x, y, ZERO, TEAM_ARGS);
      turned = true;
    }
    notes[2 * pair] = number(c, 0);
    notes[2 * pair + 1] = s;
  }
  team_barrier();
  return turned;
}

// Turns each block that two pairs share, from both sides.
WITHIN_KERNEL void rotate_blocks(int turn, TEAM_PARAMS) {
  BY_ROWS(pair, 0, PAIRS) {
    PAIR(x, y, turn, pair);
    ga_real c = RE(notes[2 * pair]);
    ga_number s = conjugate(notes[2 * pair + 1]);
    // Each pair meets the half of the others that follow it in a ring.
    BY_COLUMNS(gap, 1, (PAIRS + (2 * pair < PAIRS ? 2 : 1)) / 2) {
      int second = pair + gap - (pair + gap >= PAIRS ? PAIRS : 0);
      PAIR(u, v, turn, second);
      ga_real second_c = RE(notes[2 * second]);
      ga_number second_s = notes[2 * second + 1];
      if (!IN_REGISTERS && size_of(s) + size_of(second_s) == 0) continue;
      ga_number xu = element_at(x, u, TEAM_ARGS), xv = element_at(x, v, TEAM_ARGS);
      ga_number yu = element_at(y, u, TEAM_ARGS), yv = element_at(y, v, TEAM_ARGS);
      if (!IN_REGISTERS || x != y) {
        TURN(xu, yu, c, s);
        TURN(xv, yv, c, s);
      }
      if (!IN_REGISTERS || u != v) {
        TURN(xu, xv, second_c, second_s);
        TURN(yu, yv, second_c, second_s);
      }
      set_element(x, u, xu, TEAM_ARGS);
      set_element(x, v, xv, TEAM_ARGS);
      set_element(y, u, yu, TEAM_ARGS);
      set_element(y, v, yv, TEAM_ARGS);
    }
  }
}

// In global memory, neighbouring lanes take neighbouring rows. On chip, a lane does better to keep one
// pair for a run of rows.
WITHIN_KERNEL void rotate_vectors(int turn, TEAM_PARAMS) {
  SPAN(pair, 0, PAIRS, IN_GLOBAL ? COLUMN_LANE : ROW_LANE, IN_GLOBAL ? COLUMN_LANES : ROW_LANES) {
    PAIR(x, y, turn, pair);
    ga_real c = RE(notes[2 * pair]);
    ga_number s = notes[2 * pair + 1];
#if IN_REGISTERS
    STEPS(i, 0, x == y ? 0 : ROWS) TURN(B(i, x), B(i, y), c, s);
#else
    if (size_of(s) == 0) continue;
    int run = (ROWS + COLUMN_LANES - 1) / COLUMN_LANES, end = IN_GLOBAL ? ROWS : run * (COLUMN_LANE + 1);
    _Pragma("unroll 4") for (int i = IN_GLOBAL ? ROW_LANE : run * COLUMN_LANE; i < min(end, ROWS);
                             i += IN_GLOBAL ? ROW_LANES : 1) {
      TURN(B(i, x), B(i, y), c, s);
    }
#endif
  }
}

KERNEL void GA_GROUP_SIZE(THREADS) eigh(GA_PARAMS) {
  START_TEAM;
  FETCH(a, 0);
  start_vectors(TEAM_ARGS);
  bool goes_on = true;
  _Pragma("unroll 1") for (int sweep = 1; goes_on; sweep++) {
    bool turned = false;
    PHASES(turn, 0, ROUNDS, 1) {
      turned |= choose_rotations(turn, TEAM_ARGS);
      rotate_blocks(turn, TEAM_ARGS);
      if (HAS_VECTORS) rotate_vectors(turn, TEAM_ARGS);
      team_barrier();
    }
    goes_on = any_has(turned && sweep < MOST_SWEEPS, TEAM_ARGS);
  }
  BY_LANES(k, 0, COLUMNS) notes[k] = A(k, k);
  team_barrier();
  sort_columns(-1, false, TEAM_ARGS);
#if HAS_VECTORS
  DELIVER(b, 1);
#endif
}
