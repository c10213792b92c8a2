// A thread takes one column of the first segment that ends in a tile, and adds what earlier tiles
// have of it.

KERNEL void GA_GROUP_SIZE(THREADS) segment_carries(GA_PARAMS) {
  ga_long place = (ga_long)GID_0 * THREADS + LID_0, width = p.width;
  ga_long tile = place / width, column = place - tile * width;
  if (tile >= (ga_long)p.tiles) return;
  ga_long segment = first_segment(tile, GA_ARGS);
  if (segment >= first_segment(tile + 1, GA_ARGS)) return;
  ga_state total = ga_identity(), part;
  ga_long k = (pointer(segment, GA_ARGS) + segment) / (ga_long)p.tile;
  ADD_IN_BLOCKS(total, ga_long, k, tile, (part.v0 = carries[k * width + column], part))
  part.v0 = sums[segment * width + column];
  sums[segment * width + column] = ga_combine(total, part).v0;
}
