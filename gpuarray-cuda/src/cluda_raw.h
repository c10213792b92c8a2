
// The words of CLUDA that only users' kernels get. The core's vocabulary.h builds the rest on them.

// Warnings of unused functions and variables, mostly ours, would bury a user's errors.
#pragma nv_diag_suppress 177, 550

#define LID_1 threadIdx.y
#define LID_2 threadIdx.z
#define LDIM_0 blockDim.x
#define LDIM_1 blockDim.y
#define LDIM_2 blockDim.z
#define GID_1 blockIdx.y
#define GID_2 blockIdx.z
#define GDIM_0 gridDim.x
#define GDIM_1 gridDim.y
#define GDIM_2 gridDim.z
#define GA_WARP_SIZE 32

#define GA_DECL_SHARED_PARAM(type, name)
#define GA_DECL_SHARED_BODY(type, name) extern __shared__ type name[];

typedef size_t ga_size;
typedef ptrdiff_t ga_ssize;

#define atom_xchg_Ig(address, value) atomicExch(address, (ga_uint)(value))
#define atom_xchg_Il atom_xchg_Ig
#define atom_xchg_Lg(address, value) atomicExch(address, (ga_ulong)(value))
#define atom_xchg_Ll atom_xchg_Lg
#define atom_add_fg(address, value) atomicAdd(address, (ga_float)(value))
#define atom_add_fl atom_add_fg
#if __CUDA_ARCH__ >= 600
#define atom_add_dg(address, value) atomicAdd(address, (ga_double)(value))
#define atom_add_dl atom_add_dg
#endif
