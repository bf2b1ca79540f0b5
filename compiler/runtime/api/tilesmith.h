/* The interface of a library that `tilesmith compile` wrote. It is C99, and C++ too. */
#ifndef TILESMITH_H
#define TILESMITH_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A later version only adds members to the end of `TilesmithModel`. */
#define TILESMITH_ABI_VERSION 2

/* What `create` and `run` return. The numbers are the exit codes of the `tilesmith` command. */
#define TILESMITH_OK 0
#define TILESMITH_BAD_INPUT 2 /* An argument is wrong, or an index in one is out of range. */
#define TILESMITH_MISSING 3   /* The machine lacks instructions, a device, threads or memory. */
#define TILESMITH_INTERNAL 70 /* A fault in Tilesmith or in a driver. */

/* Gets the cause of a failure, as text that ends in a NUL. A pointer to it may be NULL. */
struct TilesmithError {
  char message[1024];
};

/* An input or an output. */
struct TilesmithPort {
  const char* name; /* Any bytes, and then a NUL that `name_size` does not count. */
  size_t name_size;
  DLDataType dtype;
  int32_t ndim;
  const int64_t* shape; /* -1 for a dimension that is open. */
  /* For trying an input out: the values that its source pins, or else NULL, and the seed from which
   * `tilesmith run` generates others. An input that holds a gather's indices has generated values
   * that are in range, and the seed UINT64_MAX. */
  const void* pinned;
  uint64_t seed;
};

/* A size that was left open. A run refuses a value outside its range, which includes both ends. */
struct TilesmithSize {
  const char* name;
  int64_t least;
  int64_t most;
  int64_t sample; /* Its value in each `sample_shape`. */
};

/* More of a port. */
struct TilesmithPortDetail {
  const char* declaration; /* As in `f32[batch, 3]`. */
  /* For an input, the shape that `pinned` has, and at which `tilesmith run` generates values. */
  const int64_t* sample_shape;
  /* For each dimension, its place in `sizes` if it is one of those alone, and otherwise -1. */
  const int64_t* size_places;
};

/* The threads and the memory for one run at a time. Contexts share nothing that changes. */
struct TilesmithContext;

struct TilesmithModel {
  uint32_t abi_version;
  const char* target; /* As in `cpu` or `cuda:sm_87`. */
  const char* cpu;    /* As in `native` or `x86-64-v3`. */
  const struct TilesmithPort* inputs;
  size_t input_count;
  const struct TilesmithPort* outputs;
  size_t output_count;

  /* `threads` counts the caller's. 0 means one for each CPU that the process may use. After a
   * failure `*context` is NULL. */
  int (*create)(int threads, struct TilesmithContext** context, struct TilesmithError* error);

  /* Takes a tensor for each port, in order, and fills in the outputs. Each is in host memory, dense
   * and row-major, and aligned to its element. No output overlaps another tensor. */
  int (*run)(struct TilesmithContext* context, const DLTensor* inputs, size_t input_count,
             const DLTensor* outputs, size_t output_count, struct TilesmithError* error);

  /* The name of the GPU that a context runs on, or "" for the CPU. It lives as long as the context.
   */
  const char* (*device)(const struct TilesmithContext* context);

  /* `context` may be NULL. */
  void (*destroy)(struct TilesmithContext* context);

  /* The rest is there if `abi_version` is at least 2. */

  const struct TilesmithSize* sizes; /* In no set order: find one by its name. */
  size_t size_count;
  const struct TilesmithPortDetail* input_details;
  const struct TilesmithPortDetail* output_details;
  /* As `run`, for a caller that does not know the outputs' shapes: it fills in each of `outputs`
   * whole. Their data and shapes are the context's, and last until its next run ends. So they can
   * be inputs of that run, and if it fails, of the one after. An output that appends to an input,
   * as a language model's cache does, may have strides. Given back as that input, whole or cut
   * short, it grows in place. */
  int (*run_and_keep)(struct TilesmithContext* context, const DLTensor* inputs, size_t input_count,
                      DLTensor* outputs, size_t output_count, struct TilesmithError* error);
  /* Fills in the `shape` that one of `inputs` or `outputs` has, given a value for each size. */
  int (*shape_at)(const struct TilesmithPort* port, const int64_t* sizes, int64_t* shape,
                  struct TilesmithError* error);
  /* As `run` in a library for CUDA, with no copies. Each tensor is `kDLCUDA`, on device 0, and
   * aligned to 16 bytes. The kernels are put on `stream`, a `CUstream` of the primary context or
   * NULL, and the outputs are ready when that has caught up. It waits for the stream only where the
   * model checks an index, branches or sizes a tensor by data. */
  int (*run_on_stream)(struct TilesmithContext* context, const DLTensor* inputs, size_t input_count,
                       const DLTensor* outputs, size_t output_count, void* stream,
                       struct TilesmithError* error);
};

/* Valid until the library is unloaded. NULL only if memory has run out. */
const struct TilesmithModel* tilesmith_model(void);

#ifdef __cplusplus
}
#endif

#endif
