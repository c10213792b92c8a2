
#if LANES > 1
  // A thread writes only its own slot, which no other reads until the next barrier.
  LOCAL_MEM ga_state$pass slots$pass[THREADS];
  int width$pass = LANES;
  UNROLLED for (; width$pass > FAN; width$pass /= FAN) {
    if (lane < width$pass) slots$pass[thread] = state$pass;
    local_barrier();
    if (lane < width$pass / FAN) {
      UNROLLED for (int k = 1; k < FAN; k++) {
        state$pass = ga_combine$pass(state$pass, slots$pass[thread + k * (width$pass / FAN)]);
      }
    }
  }
  if (lane < width$pass) slots$pass[thread] = state$pass;
  local_barrier();
  // Every lane joins the last few in the same order, and so gets the same bits.
  state$pass = slots$pass[thread - lane];
  UNROLLED for (int k = 1; k < width$pass; k++) {
    state$pass = ga_combine$pass(state$pass, slots$pass[thread - lane + k]);
  }
#endif
  $name_element $name;
  if (has_row) {
    $take
    $name_load(&$name, row, 0, GA_ARGS);
    $name_compute(&$name, row, 0, GA_ARGS);
    if (lane == 0) $name_store(&$name, row, 0, GA_ARGS);
  }
