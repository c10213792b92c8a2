KERNEL void GA_GROUP_SIZE(THREADS) solve_triangular(GA_PARAMS) {
  START_TEAM;
  FETCH(a, 0);
  FETCH(b, 1);
  substitute(IS_UPPER, IS_UNIT, TEAM_ARGS);
  DELIVER(b, 1);
}
