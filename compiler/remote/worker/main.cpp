// tilesmith-worker: runs kernels for the `tilesmith` at the other end of its standard streams.

#include <unistd.h>

#include <cstdio>

#include "runtime/remote/server.h"

int main(int argc, char** /*argv*/) {
  if (argc == 1 && isatty(STDIN_FILENO) == 0) return tilesmith::remote::serve();
  std::fputs(
      "tilesmith-worker runs kernels for Tilesmith, and takes no arguments. For example:\n"
      "  tilesmith tune model.onnx --db model.db --runner 'ssh board tilesmith-worker'\n",
      stderr);
  return 2;
}
