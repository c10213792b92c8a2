// A scan over one accumulator from each thread of a group.

#define BLOCK 16
#define BLOCKS (THREADS / BLOCK + 1)

// Thread `lane * width + column` gives `own`, and learns what its column's lanes gave, from lane
// `first` up to but not including its own: the fold of whole blocks of lanes, which is returned, and
// that of the `nearest` ones after them. Where a new line starts within a lane, that lane
// `restarts`: it gives only the new line's part, and is `first` for the lanes after it.
// Every thread must call this, and pass a barrier before it does so again.
WITHIN_KERNEL ga_state fold_earlier_blocks(
    LOCAL_MEM_ARG ga_state* of_lanes, LOCAL_MEM_ARG ga_state* of_blocks, ga_state own,
    int lane, int column, int width, int first, bool restarts, ga_state* nearest) {
  int block = (ga_uint)lane / BLOCK, block_start = block * BLOCK;
  of_lanes[lane * width + column] = own;
  local_barrier();

  ga_state near = ga_identity(), far = ga_identity();
  for (int k = first > block_start ? first : block_start; k < lane; k++) {
    near = ga_combine(near, of_lanes[k * width + column]);
  }
  if (lane == block_start + BLOCK - 1) {
    of_blocks[block * width + column] = restarts ? own : ga_combine(near, own);
  }
  local_barrier();

  for (int k = (ga_uint)first / BLOCK; k < block; k++) {
    far = ga_combine(far, of_blocks[k * width + column]);
  }
  *nearest = near;
  return far;
}

// The fold of what all the threads before `lane` gave.
WITHIN_KERNEL ga_state fold_earlier_lanes(
    LOCAL_MEM_ARG ga_state* of_lanes, LOCAL_MEM_ARG ga_state* of_blocks, ga_state own, int lane) {
  ga_state near, far = fold_earlier_blocks(of_lanes, of_blocks, own, lane, 0, 1, 0, false, &near);
  return ga_combine(far, near);
}

