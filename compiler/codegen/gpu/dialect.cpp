#include "codegen/gpu/dialect.h"

namespace tilesmith::gpu {
namespace {

constexpr Dialect cuda{
    .preamble = R"(typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
#define as_float __uint_as_float
#define as_uint __float_as_uint
#ifdef __CUDACC__
__device__ inline f32 from_f16(u16 h) { f32 x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x; }
__device__ inline u16 to_f16(f32 x) { u16 h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h; }
#endif
)",
    .enable_f64 = "typedef double f64;\n",
    .function = "static __device__ inline",
    .entry = "extern \"C\" __global__ void __launch_bounds__({1}) {0}",
    .global = "",
    .shared = "",
    .restricted = "__restrict__",
    .shared_memory = "__shared__ __align__(16) u8 shared[{}];",
    .dynamic_shared_memory = "extern __shared__ __align__(16) u8 shared[];",
    .indices = {"blockIdx.x", "blockIdx.y", "blockIdx.z", "threadIdx.x", "threadIdx.y",
                "threadIdx.z"},
    .barrier = "__syncthreads();",
    .long_suffix = "LL",
    .long_vector = "longlong",
    .float_suffix = "f",
    .unfused = {{{"__fadd_rn", "__fsub_rn", "__fmul_rn"}, {"__dadd_rn", "__dsub_rn", "__dmul_rn"}}},
    .vector_load = "*(const {0}*)({2})",
    .vector_store = "*({0}*)({2}) = {3};",
};

constexpr Dialect opencl{
    .preamble = R"(#pragma OPENCL FP_CONTRACT OFF
typedef char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef float f32;
f32 from_f16(u16 h) { return vload_half(0, (const half*)&h); }
u16 to_f16(f32 x) { u16 h; vstore_half_rte(x, 0, (half*)&h); return h; }
)",
    .enable_f64 = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double f64;\n",
    .function = "static",
    .entry = "__kernel __attribute__((reqd_work_group_size({2}, {3}, {4}))) void {0}",
    .global = "__global ",
    .shared = "__local ",
    .restricted = "restrict",
    .shared_memory = "__local u8 shared[{}] __attribute__((aligned(16)));",
    .indices = {"get_group_id(0)", "get_group_id(1)", "get_group_id(2)", "get_local_id(0)",
                "get_local_id(1)", "get_local_id(2)"},
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
    .long_suffix = "L",
    .long_vector = "long",
    .float_suffix = "",
    .vector_load = "vload{1}(0, {2})",
    .vector_store = "vstore{1}({3}, 0, {2});",
};

}  // namespace

const Dialect& dialect_of(Target::Kind language) {
  return language == Target::Kind::Cuda ? cuda : opencl;
}

}  // namespace tilesmith::gpu
