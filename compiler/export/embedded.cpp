#include "export/embedded.h"

// The assembler reads the files. With #embed, ccache would not see them change.
#define TILESMITH_EMBED(name, path)                                               \
  asm(".pushsection .rodata\n"                                                    \
      "tilesmith_" #name "_begin: .incbin \"" path                                \
      "\"\n"                                                                      \
      "tilesmith_" #name "_end: .popsection");                                    \
  extern "C" [[gnu::visibility("hidden")]] const char tilesmith_##name##_begin[]; \
  extern "C" [[gnu::visibility("hidden")]] const char tilesmith_##name##_end[];   \
  std::string_view name() {                                                       \
    return {tilesmith_##name##_begin, tilesmith_##name##_end};                    \
  }

namespace tilesmith::embedded {

TILESMITH_EMBED(public_header, TILESMITH_PUBLIC_HEADER)
TILESMITH_EMBED(host_runtime, TILESMITH_HOST_RUNTIME)
TILESMITH_EMBED(cross_runtime, TILESMITH_CROSS_RUNTIME)
TILESMITH_EMBED(sanitized_runtime, TILESMITH_SANITIZED_RUNTIME)

}  // namespace tilesmith::embedded
