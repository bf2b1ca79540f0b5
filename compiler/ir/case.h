// The contents of a `.tile` file.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/target.h"
#include "ir/trace.h"
#include "ir/workload.h"

namespace tilesmith {

/// The newest `format` that this version reads. It adds open sizes, scans and operations on bits.
inline constexpr int tile_format = 2;

/// A file that needs nothing newer is written as format 1.
bool fits_format_1(const Workload& workload);

/// Values of open sizes, by their names.
using SizeValues = std::map<std::string, int64_t, std::less<>>;

struct Expectation {
  struct Same {};
  struct Safe {};
  struct Refused {
    std::string check;  ///< Empty if any check will do.
  };
  struct Values {
    TensorName tensor;
    Array values;
  };
  struct Size {
    std::string tensor;  ///< Of the workload, or a name that the trace binds.
    int64_t elements;
  };

  std::variant<Same, Safe, Refused, Values, Size> what;
  Position position;
};

struct Case {
  std::vector<std::string> comments;  ///< The lines that open the file, without their `# `.
  Target target;
  std::optional<uint64_t> seed;
  Workload workload;
  std::optional<Trace> trace;  ///< Absent: the target's default schedule.
  std::vector<Expectation> expectations;
  /// What `at` gives: the sizes for which values are listed, and that are tried first.
  SizeValues sizes = {};
};

}  // namespace tilesmith
