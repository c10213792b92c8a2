
// The words of CLUDA that only users' kernels get. The core's vocabulary.h builds the rest on them.
// GA_WARP_SIZE is among the build options.

#define LID_1 get_local_id(1)
#define LID_2 get_local_id(2)
#define LDIM_0 get_local_size(0)
#define LDIM_1 get_local_size(1)
#define LDIM_2 get_local_size(2)
#define GID_1 get_group_id(1)
#define GID_2 get_group_id(2)
#define GDIM_0 get_num_groups(0)
#define GDIM_1 get_num_groups(1)
#define GDIM_2 get_num_groups(2)

#define GA_DECL_SHARED_PARAM(type, name) , __local type *name
#define GA_DECL_SHARED_BODY(type, name)

typedef ulong ga_size;
typedef long ga_ssize;

#define atom_xchg_Ig(address, value) atomic_xchg(address, (uint)(value))
#define atom_xchg_Il atom_xchg_Ig
#ifdef cl_khr_int64_base_atomics
#define atom_xchg_Lg(address, value) atom_xchg(address, (ulong)(value))
#define atom_xchg_Ll atom_xchg_Lg
#endif

#ifdef cl_nv_pragma_unroll
#define atom_add_fg ga_nvidia_add_fg
WITHIN_KERNEL float ga_nvidia_add_fg(volatile __global float* address, float value) {
  float old;
  asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"(address), "f"(value) : "memory");
  return old;
}
#endif
#ifdef GA_NVIDIA_ADDS_F64
#define atom_add_dg ga_nvidia_add_dg
WITHIN_KERNEL double ga_nvidia_add_dg(volatile __global double* address, double value) {
  double old;
  asm volatile("atom.global.add.f64 %0, [%1], %2;" : "=d"(old) : "l"(address), "d"(value) : "memory");
  return old;
}
#endif
