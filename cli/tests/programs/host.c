/* A program that does ordinary things around exported libraries.
 *
 *   host SCENARIO LIBRARY COPY
 *
 * A library takes one f32 tensor and gives another. What it gives in a plain first run is what it
 * must always give.
 */
#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tilesmith.h"

#define REQUIRE(condition) \
  if (!(condition)) fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)

enum { Most = 1 << 16, SmallStack = 32 << 10, Callers = 4 };
typedef const struct TilesmithModel* Model;
typedef struct TilesmithContext* Context;

static char** libraries;
static float input[Most];
static float expected[Most];
static Model first;

static Model load(const char* path, void** handle) {
  *handle = dlopen(path, RTLD_NOW);
  REQUIRE(*handle != NULL);
  return ((Model (*)(void))dlsym(*handle, "tilesmith_model"))();
}

static Context create(Model model, int threads) {
  Context context = NULL;
  REQUIRE(model->create(threads, &context, NULL) == TILESMITH_OK);
  return context;
}

static int run(Model model, Context context, float* output) {
  const struct TilesmithPort* from = model->inputs;
  const struct TilesmithPort* to = model->outputs;
  const DLTensor tensors[] = {
      {input, {kDLCPU, 0}, from->ndim, from->dtype, (int64_t*)from->shape, NULL, 0},
      {output, {kDLCPU, 0}, to->ndim, to->dtype, (int64_t*)to->shape, NULL, 0}};
  return model->run(context, tensors, 1, tensors + 1, 1, NULL);
}

static void check(Model model, Context context, int runs) {
  float* output = calloc(Most, sizeof *output);
  for (; runs > 0; --runs) {
    REQUIRE(run(model, context, output) == TILESMITH_OK);
    REQUIRE(memcmp((void*)output, (void*)expected, sizeof expected) == 0);
  }
  free(output);
}

static int has_forked(void) {
  const pid_t child = fork();
  int status = 0;
  if (child == 0) alarm(20);
  REQUIRE(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
  return child == 0;
}

static atomic_bool is_over;
static void* keep_busy(void* context) {
  while (!is_over) check(first, context, 1);
  return NULL;
}

static void with_forks(void) {
  Context idle = create(first, 3);
  Context busy = create(first, 3);
  pthread_t other;
  pthread_create(&other, NULL, keep_busy, busy);
  for (int round = 0; round < 20; ++round) {
    if (!has_forked()) continue;
    if (round % 2 == 1) check(first, idle, 5), check(first, busy, 5);
    if (round % 4 == 1 && has_forked()) check(first, idle, 5);
    first->destroy(idle);
    first->destroy(busy);
    check(first, create(first, 2), 5);
    _exit(0);
  }
  is_over = 1;
  pthread_join(other, NULL);
  check(first, idle, 5);
}

static void with_gpu_and_fork(void) {
  Context context = create(first, 0);
  if (has_forked()) {
    REQUIRE(run(first, context, expected) == TILESMITH_MISSING);
    first->destroy(context);
    REQUIRE(first->create(0, &context, NULL) == TILESMITH_MISSING);
    _exit(0);
  }
  check(first, context, 1);
}

static void in_another_float_mode(void) {
  fesetround(FE_UPWARD);
  feenableexcept(FE_UNDERFLOW | FE_INEXACT);
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); /* Flushes subnormals. */
#else
  __builtin_arm_wsr64("fpcr", __builtin_arm_rsr64("fpcr") | (1 << 24));
#endif
  femode_t before = {0};
  femode_t after = {0};
  fegetmode(&before);
  for (int threads = 1; threads <= 3; ++threads) check(first, create(first, threads), 50);
  fegetmode(&after);
  REQUIRE(memcmp((void*)&before, (void*)&after, sizeof before) == 0);
}

/* The threads are there before the host blocks the signal. Any that took it would end the process.
 */
static void with_sigwait(void) {
  Context context = create(first, 4);
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &wanted, NULL);
  check(first, context, 5);
  kill(getpid(), SIGTERM);
  usleep(50000);
  int got = 0;
  REQUIRE(sigwait(&wanted, &got) == 0 && got == SIGTERM);
}

static void* come_and_go(void* path) {
  for (int round = 0; round < 10; ++round) {
    void* handle = NULL;
    Model model = load(path, &handle);
    Context context = create(model, 1 + (round % 3));
    check(model, context, 5);
    REQUIRE(model->run(context, NULL, 0, NULL, 0, NULL) == TILESMITH_BAD_INPUT);
    model->destroy(context);
    dlclose(handle);
  }
  return NULL;
}

static void on_threads(size_t stack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack);
  pthread_t callers[Callers];
  for (int i = 0; i < Callers; ++i)
    REQUIRE(pthread_create(&callers[i], &attributes, come_and_go, libraries[i % 2]) == 0);
  for (int i = 0; i < Callers; ++i) pthread_join(callers[i], NULL);
}

int main(int argc, char** argv) {
  REQUIRE(argc == 4);
  const char* scenario = argv[1];
  libraries = argv + 2;
  for (int i = 0; i < Most; ++i) input[i] = (float)(i + 1) * (i % 2 == 0 ? 1e-42F : 0.1F);
  void* handle = NULL;
  first = load(libraries[0], &handle);
  Context context = create(first, 1);
  REQUIRE(run(first, context, expected) == TILESMITH_OK);
  first->destroy(context);

  if (strcmp(scenario, "fork") == 0)
    with_forks();
  else if (strcmp(scenario, "gpu-fork") == 0)
    with_gpu_and_fork();
  else if (strcmp(scenario, "float-mode") == 0)
    in_another_float_mode();
  else if (strcmp(scenario, "sigwait") == 0)
    with_sigwait();
  else if (strcmp(scenario, "small-stack") == 0)
    on_threads(PTHREAD_STACK_MIN > SmallStack ? PTHREAD_STACK_MIN : SmallStack);
  else {
    REQUIRE(strcmp(scenario, "unload") == 0);
    dlclose(handle);
    on_threads(1 << 20);
    REQUIRE(dlopen(libraries[0], RTLD_NOW | RTLD_NOLOAD) == NULL);
    /* No handler of a library that has gone may be called. */
    if (has_forked()) _exit(0);
  }
  return 0;
}
