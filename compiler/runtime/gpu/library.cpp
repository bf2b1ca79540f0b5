#include "runtime/gpu/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <vector>

#include "support/error.h"

namespace tilesmith {

Library::Library(const char* override, std::initializer_list<const char*> names,
                 const std::string& advice) {
  const char* chosen = std::getenv(override);
  const std::vector<const char*> candidates =
      chosen != nullptr ? std::vector{chosen} : std::vector(names);
  for (const char* candidate : candidates) {
    name_ = candidate;
    handle_ = dlopen(candidate, RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
  throw MissingDependency(fmt::format("{} cannot be loaded. {}", candidates.front(), advice));
}

void* Library::find(const char* symbol) const {
  if (void* address = dlsym(handle_, symbol)) return address;
  throw MissingDependency(fmt::format("{} has no {}. Install a newer version", name_, symbol));
}

}  // namespace tilesmith
