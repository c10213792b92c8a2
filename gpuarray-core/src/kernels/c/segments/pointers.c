// What the launches that sum segments share. In the list of items, the end of segment s follows its
// terms and the earlier ends. `starts` has, for each tile, the first segment that has not yet ended.

WITHIN_KERNEL ga_long clamped(ga_long i, ga_long least, ga_long most) {
  return i < least ? least : i < most ? i : most;
}

WITHIN_KERNEL ga_long pointer(ga_long i, GA_PARAMS) {
  bound_element e;
  bound_load(&e, i, GA_ARGS);
  bound_compute(&e, i, GA_ARGS);
  return clamped(e.result.v0, 0, p.terms);
}

WITHIN_KERNEL ga_long first_segment(ga_long tile, GA_PARAMS) {
  return tile == 0 ? 0 : tile == (ga_long)p.tiles ? (ga_long)p.count : starts[tile];
}

