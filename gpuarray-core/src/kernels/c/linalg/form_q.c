KERNEL void GA_GROUP_SIZE(THREADS) form_q(GA_PARAMS) {
  START_TEAM;
  int count = p.reflectors;
  BY_LANES(k, 0, COLUMNS) {
    vector_in_element tau;
    vector_in_load(&tau, MATRIX(TEAM), k < count ? k : 0, 0, GA_ARGS);
    vector_in_compute(&tau, MATRIX(TEAM), k < count ? k : 0, 0, GA_ARGS);
    notes[k] = tau.result.v0;
  }
  team_barrier();
  FETCH(a, 0);
  multiply_reflectors(count, TEAM_ARGS);
  DELIVER(a, 0);
}
