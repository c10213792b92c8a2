// Replaces each of counts[line][stretch][digit] by the sum over the earlier stretches, and sets
// totals[line][digit]. A group takes p.width digits, and a thread p.share stretches of one.

#define DIGITS 256

KERNEL void GA_GROUP_SIZE(THREADS) sort_offsets(GA_PARAMS) {
  LOCAL_MEM sort_place sums[THREADS];
  int thread = LID_0, width = p.width, stretches = p.stretches, share = p.share;
  int lane = GA_DIVIDE(thread, width), column = thread - lane * width;
  ga_long total = (ga_long)GID_0 * width + column;
  GLOBAL_MEM sort_place* mine = counts + total / DIGITS * stretches * DIGITS + total % DIGITS;
  int start = lane * share, end = start + share < stretches ? start + share : stretches;

  sort_place sum = 0;
#pragma unroll 8
  for (int s = start; s < end; s++) sum += mine[s * DIGITS];
  sums[thread] = sum;
  local_barrier();

  sum = 0;
  for (int earlier = column; earlier < thread; earlier += width) sum += sums[earlier];
#pragma unroll 8
  for (int s = start; s < end; s++) {
    sort_place count = mine[s * DIGITS];
    mine[s * DIGITS] = sum;
    sum += count;
  }
  if (thread + width >= THREADS) totals[total] = sum;
}
