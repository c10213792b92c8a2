// A thread finds the first segment of one tile, by bisection.

KERNEL void GA_GROUP_SIZE(THREADS) segment_starts(GA_PARAMS) {
  ga_long tile = (ga_long)GID_0 * THREADS + LID_0, low = 0, high = p.count;
  if (tile >= (ga_long)p.tiles) return;
  while (low < high) {
    ga_long middle = (low + high) >> 1;
    bool has_ended = pointer(middle + 1, GA_ARGS) + middle < tile * (ga_long)p.tile;
    low = has_ended ? middle + 1 : low;
    high = has_ended ? high : middle;
  }
  starts[tile] = low;
}
