KERNEL void GA_GROUP_SIZE(THREADS) qr(GA_PARAMS) {
  START_TEAM;
  FETCH(a, 0);
  triangulate(TEAM_ARGS);
  BY_LANES(k, 0, DIAGONAL) EMIT(vector_out, k, notes[k]);
  DELIVER(a, 0);
}
