// Makes the groups of a slice count on from where the slice before it ended.
WITHIN_KERNEL ga_ulong ga_group_in_slice(void) {
  return GID_0;
}
#undef GID_0
#define GID_0 (p.first_group + ga_group_in_slice())

