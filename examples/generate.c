/* Generates text greedily through an exported language model. It prints token ids.
 *
 *   tilesmith compile model.onnx -o model.so
 *   cc generate.c -I. ./model.so -o generate
 *   ./generate COUNT TOKEN...
 *
 * The model takes `input_ids`, `attention_mask`, `position_ids` and then its caches. It gives
 * `logits` in f32, and then the same caches with the new tokens appended.
 */
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

enum { IDS, MASK, POSITIONS, FIRST_CACHE };

static void fail(int status, const char* cause) {
  fprintf(stderr, "generate: %s\n", cause);
  exit(status);
}

static void* zeros(size_t count, size_t size) {
  void* memory = calloc(count, size);
  if (!memory) fail(TILESMITH_MISSING, "out of memory");
  return memory;
}

/* The likeliest token after the last position of `logits`, which is [1, positions, tokens]. */
static int64_t likeliest(const DLTensor* logits) {
  const float* last = (const float*)logits->data + ((logits->shape[1] - 1) * logits->shape[2]);
  int64_t best = 0;
  for (int64_t token = 1; token < logits->shape[2]; ++token) {
    if (last[token] > last[best]) best = token;
  }
  return best;
}

int main(int argc, char** argv) {
  const struct TilesmithModel* model = tilesmith_model();
  if (!model) fail(TILESMITH_MISSING, "out of memory");
  if (argc < 3 || atoi(argv[1]) < 0)
    fail(TILESMITH_BAD_INPUT, "give a count, and then a prompt's ids");
  const size_t caches = model->output_count - 1;
  if (model->input_count != FIRST_CACHE + caches) fail(TILESMITH_BAD_INPUT, "its ports do not fit");

  const int64_t prompt = argc - 2;
  const int64_t total = prompt + atoi(argv[1]);
  int64_t* tokens = zeros(3 * (size_t)total, sizeof *tokens);
  int64_t* ones = tokens + total;
  int64_t* positions = ones + total;
  for (int64_t i = 0; i < total; ++i) {
    tokens[i] = i < prompt ? atoll(argv[2 + i]) : 0;
    ones[i] = 1;
    positions[i] = i;
  }

  /* At first each cache is [1, heads, 0, size]. */
  DLTensor* inputs = zeros(model->input_count + model->output_count, sizeof *inputs);
  DLTensor* outputs = inputs + model->input_count;
  int64_t (*shapes)[4] = zeros(model->input_count, sizeof *shapes);
  for (size_t i = 0; i < model->input_count; ++i) {
    const struct TilesmithPort* port = &model->inputs[i];
    if (port->ndim != (i < FIRST_CACHE ? 2 : 4)) fail(TILESMITH_BAD_INPUT, "its ports do not fit");
    for (int axis = 0; axis < port->ndim; ++axis)
      shapes[i][axis] = port->shape[axis] >= 0 ? port->shape[axis] : axis == 0;
    inputs[i] = (DLTensor){
        .device = {kDLCPU, 0}, .ndim = port->ndim, .dtype = port->dtype, .shape = shapes[i]};
  }

  struct TilesmithContext* context;
  struct TilesmithError error;
  int status = model->create(0, &context, &error);
  for (int64_t seen = 0, known = prompt; known < total && status == TILESMITH_OK; seen = known++) {
    inputs[IDS].data = tokens + seen;
    inputs[POSITIONS].data = positions + seen;
    inputs[MASK].data = ones;
    shapes[IDS][1] = shapes[POSITIONS][1] = known - seen;
    shapes[MASK][1] = known;
    status = model->run_and_keep(context, inputs, model->input_count, outputs, model->output_count,
                                 &error);
    if (status != TILESMITH_OK) break;
    tokens[known] = likeliest(&outputs[0]);
    printf("%lld%c", (long long)tokens[known], known + 1 < total ? ' ' : '\n');
    fflush(stdout);
    /* Given back as they are, the caches grow in place. */
    for (size_t i = 0; i < caches; ++i) inputs[FIRST_CACHE + i] = outputs[1 + i];
  }
  model->destroy(context);
  free(shapes);
  free(inputs);
  free(tokens);
  if (status != TILESMITH_OK) fail(status, error.message);
  return 0;
}
