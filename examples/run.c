/* Runs an exported model once, from C. Each file holds one tensor's bytes and nothing else.
 *
 *   tilesmith compile model.onnx -o model.so
 *   cc run.c -I. ./model.so -o run
 *   ./run INPUT... OUTPUT...
 */
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

static void fail(int status, const char* subject, const char* cause) {
  fprintf(stderr, "%s: %s\n", subject, cause);
  exit(status);
}

static size_t bytes_of(const DLTensor* tensor) {
  size_t bytes = tensor->dtype.bits / 8;
  for (int axis = 0; axis < tensor->ndim; ++axis) bytes *= (size_t)tensor->shape[axis];
  return bytes;
}

/* With no strides, a tensor is dense and row-major. */
static DLTensor allocate(const struct TilesmithPort* port) {
  DLTensor tensor = {.device = {kDLCPU, 0},
                     .ndim = port->ndim,
                     .dtype = port->dtype,
                     .shape = (int64_t*)port->shape};
  tensor.data = malloc(bytes_of(&tensor) + (bytes_of(&tensor) == 0));
  if (!tensor.data) fail(TILESMITH_MISSING, port->name, "out of memory");
  return tensor;
}

static void load(const DLTensor* tensor, const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file) fail(TILESMITH_BAD_INPUT, path, "cannot be read");
  if (fread(tensor->data, 1, bytes_of(tensor), file) != bytes_of(tensor) || fgetc(file) != EOF) {
    fail(TILESMITH_BAD_INPUT, path, "does not have the size of its input");
  }
  fclose(file);
}

static void save(const DLTensor* tensor, const char* path) {
  FILE* file = fopen(path, "wb");
  if (!file || fwrite(tensor->data, 1, bytes_of(tensor), file) != bytes_of(tensor) ||
      fclose(file)) {
    fail(TILESMITH_BAD_INPUT, path, "cannot be written");
  }
}

int main(int argc, char** argv) {
  const struct TilesmithModel* model = tilesmith_model();
  if (!model) fail(TILESMITH_MISSING, argv[0], "out of memory");
  if (model->abi_version >= 2 && model->size_count > 0) {
    fail(TILESMITH_BAD_INPUT, model->sizes[0].name, "is open, and a file of bytes has no shape");
  }
  const size_t inputs = model->input_count;
  const size_t all = inputs + model->output_count;
  if ((size_t)argc != 1 + all) {
    fail(TILESMITH_BAD_INPUT, argv[0], "name a file for each input, and then for each output");
  }

  DLTensor* tensors = calloc(all, sizeof *tensors);
  if (!tensors) fail(TILESMITH_MISSING, argv[0], "out of memory");
  for (size_t i = 0; i < all; ++i) {
    tensors[i] = allocate(i < inputs ? &model->inputs[i] : &model->outputs[i - inputs]);
    if (i < inputs) load(&tensors[i], argv[1 + i]);
  }

  struct TilesmithContext* context;
  struct TilesmithError error;
  int status = model->create(0, &context, &error);
  if (status == TILESMITH_OK) {
    status = model->run(context, tensors, inputs, tensors + inputs, model->output_count, &error);
  }
  model->destroy(context);
  if (status != TILESMITH_OK) fail(status, argv[0], error.message);

  for (size_t i = 0; i < all; ++i) {
    if (i >= inputs) save(&tensors[i], argv[1 + i]);
    free(tensors[i].data);
  }
  free(tensors);
  return 0;
}
