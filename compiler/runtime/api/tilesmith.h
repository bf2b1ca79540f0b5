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
#define TILESMITH_ABI_VERSION 1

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
  const int64_t* shape;
  /* For trying an input out: the values that its source pins, or else NULL, and the seed from which
   * `tilesmith run` generates others. An input that holds a gather's indices has generated values
   * that are in range, and the seed UINT64_MAX. */
  const void* pinned;
  uint64_t seed;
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
};

/* Valid until the library is unloaded. NULL only if memory has run out. */
const struct TilesmithModel* tilesmith_model(void);

#ifdef __cplusplus
}
#endif

#endif
