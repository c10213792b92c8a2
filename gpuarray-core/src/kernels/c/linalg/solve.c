KERNEL void GA_GROUP_SIZE(THREADS) solve(GA_PARAMS) {
  START_TEAM;
  FETCH(a, 0);
  FETCH(b, 1);
  int is_singular = 0;
  PHASES(k, 0, COLUMNS, 1) {
    eliminate(k, TEAM_ARGS);
    is_singular |= size_of(A(k, k)) == 0;
  }
  if (LANE == 0) EMIT(status_out, 0, is_singular);
  substitute(false, true, TEAM_ARGS);
  substitute(true, false, TEAM_ARGS);
  DELIVER(b, 1);
}
