KERNEL void GA_GROUP_SIZE(THREADS) lu(GA_PARAMS) {
  START_TEAM;
  FETCH(a, 0);
  PHASES(k, 0, COLUMNS, 1) {
    int row = eliminate(k, TEAM_ARGS);
    if (LANE == 0) EMIT(vector_out, k, (int)p.first_row + row + 1);
  }
  DELIVER(a, 0);
}
