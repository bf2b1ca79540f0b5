// Apart from the rest, since it is compiled anew after each commit.
#include "fuzz/findings/commit.h"

namespace tilesmith::fuzz {

const char* built_commit() {
  return
#include "commit.inc"
      ;
}

}  // namespace tilesmith::fuzz
