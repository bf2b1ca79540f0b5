/* Version 1 of the interface, as libraries and programs that are out in the world have it. Never
 * change this file: a change that would need that breaks them. */
#include <stddef.h>
#include <stdint.h>

struct Type {
  uint8_t code, bits;
  uint16_t lanes;
};

struct Tensor {
  void* data;
  int32_t device_type, device_id, ndim;
  struct Type type;
  const int64_t *shape, *strides;
  uint64_t byte_offset;
};

struct Port {
  const char* name;
  size_t name_size;
  struct Type type;
  int32_t ndim;
  const int64_t* shape;
  const void* pinned;
  uint64_t seed;
};

/* An error has 1024 bytes. */
struct Model {
  uint32_t abi_version;
  const char *target, *cpu;
  const struct Port* inputs;
  size_t input_count;
  const struct Port* outputs;
  size_t output_count;
  int (*create)(int threads, void** context, char* error);
  int (*run)(void* context, const struct Tensor* inputs, size_t input_count,
             const struct Tensor* outputs, size_t output_count, char* error);
  const char* (*device)(const void* context);
  void (*destroy)(void* context);
};

const struct Model* tilesmith_model(void);
