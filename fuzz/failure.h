// How a case failed, and under what conditions.
#pragma once

#include <optional>
#include <string>

#include "codegen/native_code.h"
#include "support/json.h"

namespace tilesmith::fuzz {

/// The choices that a target makes for each case, beyond what the case's text says.
struct Variant {
  Cpu cpu = native_cpu();
  std::optional<Optimization> optimization = {};  ///< Absent if no native code is built.
  int threads = 1;
};

/// What each finding's script starts with, and is told from other programs by.
inline constexpr std::string_view script_opening = "# This fails in ";

struct Failure {
  /// `kind` and `blame` are the signature. They hold nothing that changes as a case shrinks.
  std::string kind;    ///< As in `wrong-value` or `crash`.
  std::string blame;   ///< A primitive, a pass, a rule or an analysis, by its name.
  std::string detail;  ///< What differed.

  std::string oracle = {};  ///< The one that objected.
  std::string device = {};  ///< What that ran on, if it is something that a machine may lack.
  Variant variant = {};
  /// The program on either side of what is blamed, as far as there is one.
  std::string before = {};
  std::string after = {};
  /// In Python. It shows a fault of another compiler with that compiler alone.
  std::string script = {};

  std::string signature() const { return kind + ':' + blame; }
  /// `wrong-value, blamed on split`
  std::string title() const { return kind + ", blamed on " + blame; }
};

/// Kinds that say nothing of the compiler: the target rejects the case as bad input, or this
/// machine lacks what the case needs.
inline constexpr std::string_view invalid_case = "invalid-case";
inline constexpr std::string_view missing_resource = "missing-resource";
/// The blame of such a failure, where it is a full or failing disk.
inline constexpr std::string_view the_disk = "the disk";

/// The architecture and then each feature, as in `x86-64 sse3 ssse3`.
std::string features_of(const Cpu& cpu);
/// `minimal`, `full` or `none`.
std::string_view name_of(std::optional<Optimization> optimization);
/// From those two. Throws InputError.
Variant parse_variant(const std::string& cpu, std::string_view optimization, int64_t threads);

// Those that read throw InputError.
Json::object_t to_json(const Variant& variant);
Variant variant_from(const Json& json);
Json::object_t to_json(const Failure& failure);
Failure failure_from(const Json& json);

}  // namespace tilesmith::fuzz
