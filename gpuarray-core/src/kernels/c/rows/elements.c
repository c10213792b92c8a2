
  $name_element $name[UNROLL];
  if (has_row) {
    IF_FEW for (int first = 0; first < UNROLL; first += $batch) {
      IF_FEW for (int u = first; u < first + $batch; u++) {
        if (EXISTS(u)) $name_load(&$name[u], row, lane + u * LANES, GA_ARGS);
      }
      GA_LOADS_FIRST();
      IF_FEW for (int u = first; u < first + $batch; u++) {
        if (EXISTS(u)) {
          $take
          $name_compute(&$name[u], row, lane + u * LANES, GA_ARGS);
          $name_store(&$name[u], row, lane + u * LANES, GA_ARGS);
          $fold
        }
      }
    }
  }
