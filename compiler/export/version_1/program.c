/* Stands for a program that was built for version 1, which every later library must serve. */
#include <stdio.h>
#include <string.h>

#include "interface.h"

static void describe(const struct Port* port) {
  printf("%s %zu, %d %d %d, %d %d, %d\n", port->name, port->name_size, port->type.code,
         port->type.bits, port->type.lanes, port->ndim, (int)port->shape[0], (int)port->seed);
}

int main(void) {
  const struct Model* model = tilesmith_model();
  printf("%d %s %s\n", model->abi_version >= 1, model->target, model->cpu);
  for (size_t i = 0; i < model->input_count; ++i) describe(&model->inputs[i]);
  for (size_t i = 0; i < model->output_count; ++i) describe(&model->outputs[i]);

  int32_t b[] = {1, 2};
  int32_t y[] = {0, 0};
  const int64_t shape[] = {2};
  const struct Tensor tensors[] = {
      {(void*)model->inputs[0].pinned, 1, 0, 1, {0, 32, 1}, shape, NULL, 0},
      {b, 1, 0, 1, {0, 32, 1}, shape, NULL, 0},
      {y, 1, 0, 1, {0, 32, 1}, shape, NULL, 0}};
  void* context;
  char error[1024];
  printf("create %d\n", model->create(2, &context, error));
  printf("device [%s]\n", model->device(context));
  printf("run %d\n", model->run(context, tensors, 2, tensors + 2, 1, error));
  printf("y %d %d\n", y[0], y[1]);
  printf("bad run %d\n", model->run(context, tensors, 1, tensors + 2, 1, error));
  printf("explained %d\n", strlen(error) > 0);
  model->destroy(context);
  return 0;
}
