// Why a candidate has no time.
#pragma once

#include <expected>
#include <string>
#include <vector>

#include "ir/case.h"
#include "support/error.h"

namespace tilesmith::tune {

struct Failure {
  enum class Kind : uint8_t {
    Refused,  ///< By a step or by lowering.
    Unfit,    ///< The device is too small for it.
    Hang,     ///< Or it is only very slow.
    Crash,
    WrongValue,
    InternalError,  ///< In the compiler.
    Machinery,      ///< Not the candidate's doing.
  };

  Kind kind = Kind::InternalError;
  std::string phase;  ///< `rewrite`, `build`, `verify`, or one of a worker's.
  std::string message;

  /// Whether it shows a fault in Tilesmith.
  bool is_fault() const { return kind >= Kind::Crash && kind <= Kind::InternalError; }
};

/// Of a form that does not compute what its task does.
inline constexpr const char* rewriting_phase = "rewrite";

template <class T>
using Fallible = std::expected<T, Failure>;

std::string_view to_string(Failure::Kind kind);

/// `crash in run: Segmentation fault`
std::string to_string(const Failure& failure);

/// The inverse. Nothing for other text.
std::optional<Failure> parse_failure(const std::string& text);

Failure failure_of(const Refusal& refusal);

/// Failures whose messages differ only in their numbers and names.
struct FailureGroup {
  Failure first;
  int64_t count = 0;
  std::vector<std::string> tasks;
  std::vector<std::string> files;  ///< Of the first few. `tilesmith check` replays them.
};

class FailureLog {
 public:
  explicit FailureLog(std::string folder) : folder_(std::move(folder)) {}

  /// `trace` is empty for the default schedule.
  void add(const Failure& failure, const std::string& task, const Target& target,
           const Workload& workload, const std::string& trace);

  const std::vector<FailureGroup>& groups() const { return groups_; }

 private:
  std::string folder_;
  std::vector<std::string> causes_;
  std::vector<FailureGroup> groups_;
};

}  // namespace tilesmith::tune
