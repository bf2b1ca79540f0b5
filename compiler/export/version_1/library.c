/* Stands for a library of version 1, which every release must open: y = a - b. */
#include <string.h>

#include "interface.h"

static const int64_t shape[] = {2};
static const int32_t pinned[] = {30, 40};
static const struct Port ports[] = {{"a", 1, {0, 32, 1}, 1, shape, pinned, 0},
                                    {"b", 1, {0, 32, 1}, 1, shape, NULL, 7},
                                    {"y", 1, {0, 32, 1}, 1, shape, NULL, 0}};
static char name[] = "an old device";

static int create(int threads, void** context, char* error) {
  *context = threads == 1 ? name : NULL;
  memset(error, 0, 1024);
  strcpy(error, "no threads");
  return *context ? 0 : 3;
}

static int run(void* context, const struct Tensor* inputs, size_t input_count,
               const struct Tensor* outputs, size_t output_count, char* error) {
  strcpy(error, "bad arguments");
  if (context != name || input_count != 2 || output_count != 1) return 2;
  const int32_t *a = inputs[0].data, *b = inputs[1].data;
  for (int i = 0; i < 2; ++i) ((int32_t*)outputs[0].data)[i] = a[i] - b[i];
  return 0;
}

static const char* device(const void* context) {
  return context;
}

static void destroy(void* context) {
  (void)context;
}

const struct Model* tilesmith_model(void) {
  static const struct Model model = {1, "opencl", "native", ports,  2,      ports + 2,
                                     1, create,   run,      device, destroy};
  return &model;
}
