// Jacobi rotations. In each round of a sweep the columns form disjoint pairs, as in a tournament.

// Quadratic convergence needs about 10. Any that remain only stir rounding errors.
#define MOST_SWEEPS 40
#define PAIRS ((COLUMNS + 1) / 2)
#define ROUNDS (2 * PAIRS - 1)

// Declares the columns x and y of a pair. They are the same for the one that sits a round out.
#define PAIR(x, y, turn, pair)                                                     \
  int x = (turn) + (pair) - ((turn) + (pair) >= ROUNDS ? ROUNDS : 0);             \
  int y = (pair) == 0 && ROUNDS < COLUMNS ? ROUNDS                                  \
                                          : (turn) - (pair) + ((turn) < (pair) ? ROUNDS : 0)

// Sets the cosine and sine that make the Hermitian [alpha, gamma; ., beta] diagonal, and gives how far
// its diagonal elements then move apart.
WITHIN_KERNEL ga_real rotation(ga_real alpha, ga_real beta, ga_number gamma, ga_real* c, ga_number* s) {
  ga_real gap = (beta - alpha) / 2, squares = squared(gamma);
  ga_real radius = sqrt(fma(gap, gap, squares)), side = fabs(gap) + radius;
  ga_real scale = rsqrt(2 * radius * side), cosine = side * scale;
  // A step of Newton's method, so that the rotation keeps lengths however rough rsqrt is.
  ga_real excess = fma(-squares * scale, scale, fma(-cosine, cosine, (ga_real)1)) / 2;
  scale = fma(scale, excess, scale);
  *c = fma(cosine, excess, cosine);
  *s = scaled(gamma, copysign(scale, gap));
  return copysign(2 * radius * squared(*s), gap);
}

// Whether gamma is more than rounding noise beside alpha and beta.
WITHIN_KERNEL bool is_coupled(ga_real alpha, ga_real beta, ga_number gamma, int terms) {
  return squared(gamma) > fmax(EPSILON * EPSILON * terms * fabs(alpha * beta), NEGLIGIBLE);
}

#define TURN(first, second, c, s)                                        \
  do {                                                                   \
    ga_number one = first, other = second;                               \
    first = less_product(scaled(one, c), conjugate(s), other);           \
    second = plus_product(scaled(other, c), s, one);                     \
  } while (0)

WITHIN_KERNEL void start_vectors(TEAM_PARAMS) {
  BY_COLUMNS(j, 0, RIGHT) BY_ROWS(i, 0, ROWS) B(i, j) = i == j ? ONE : ZERO;
  team_barrier();
}

// Whether any team that shares this one's barriers has `turned`.
WITHIN_KERNEL bool any_has(bool turned, TEAM_PARAMS) {
  ga_number count = sum_over(turned ? ONE : ZERO, THREADS, TEAM_ARGS);
  return RE(count) > 0;
}

// Sorts the values in `notes`, greatest `sense` times value first, and the columns with them.
#define IN_NOTES(c, line, n) c[line]
WITHIN_KERNEL void sort_columns(ga_real sense, const bool has_left, TEAM_PARAMS) {
  PHASES(k, 0, COLUMNS - 1, 1) {
    ga_real greatest = -INFINITY;
    int column = k;
    BY_LANES(j, k, COLUMNS) {
      ga_real key = sense * RE(notes[j]);
      column = key > greatest ? j : column;
      greatest = fmax(key, greatest);
    }
    column = place_of_greatest(greatest, column, TEAM_ARGS);
    EXCHANGE(notes, IN_NOTES, k, column, COLUMNS, 1)
    EXCHANGE(a, IN_COLUMN, k, column, COLUMNS, HAS_VECTORS && has_left ? ROWS : 0)
    EXCHANGE(b, IN_COLUMN, k, column, COLUMNS, HAS_VECTORS ? ROWS : 0)
    team_barrier();
  }
  BY_LANES(k, 0, COLUMNS) EMIT(vector_out, k, RE(notes[k]));
  team_barrier();
}

