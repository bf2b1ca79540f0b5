// What a command takes, declared as data. Only options.cpp sees the library that parses it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tilesmith::cli {

/// Written with a unit: `250ms`, `60s`, `10m`, `1.5h`. A bare number is seconds.
using Duration = std::chrono::milliseconds;

/// Throws InputError.
Duration parse_duration(std::string_view text);

/// Where an option's value goes. What is there beforehand is its default. A `bool` makes a flag.
/// A vector makes an option that may be repeated, or a positional that takes all that is left.
using Destination =
    std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*, int*,
                 std::optional<int64_t>*, std::optional<uint64_t>*, Duration*>;

struct Option {
  std::string names;  ///< `--time`, `-o,--output`, or a positional such as `FILE`.
  Destination to;
  std::string help = {};
  std::string value_name = {};  ///< `DIR` in `--out DIR`.
  bool required = false;
  std::vector<std::string> choices = {};  ///< If any, the only values allowed.
  std::vector<std::string> offers = {};   ///< What a shell completes, if others are allowed too.
  int minimum = 0;                        ///< For a whole number.
  std::optional<int> maximum = {};
};

struct Usage {
  std::string name;
  std::string summary;
  std::string example;  ///< A whole command line.
  std::vector<Option> options;
};

/// Stores `arguments` in the options' destinations. Returns the text of the help instead if that
/// is what they ask for. Throws InputError.
std::optional<std::string> parse_options(const Usage& usage,
                                         const std::vector<std::string>& arguments);

}  // namespace tilesmith::cli
