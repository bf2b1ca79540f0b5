// NVIDIA's run-time compiler. It needs no GPU and no driver.
#pragma once

#include <string>
#include <vector>

#include "runtime/gpu/library.h"

namespace tilesmith {

class Nvrtc {
 public:
  /// Throws MissingDependency.
  Nvrtc();

  /// A cubin for an architecture such as 87. For one that is newer than this NVRTC, PTX that a
  /// driver can finish. Throws InternalError with the compiler's messages.
  std::string compile(const std::string& source, int architecture) const;
  /// PTX for that architecture and all later ones.
  std::string compile_to_ptx(const std::string& source, int architecture) const;

  struct Output {
    std::string ptx;
    std::string cubin;  ///< Empty for an architecture that is newer than this NVRTC.
    std::string log;    ///< With what `ptxas` says of each function.
  };

  Output compile_in_full(const std::string& source, int architecture) const;
  int oldest_architecture() const { return architectures_.front(); }

 private:
  Output translate(const std::string& source, int architecture, bool wants_cubin) const;
  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const;

  Library library_;
  std::vector<int> architectures_;  ///< In rising order.
};

}  // namespace tilesmith
