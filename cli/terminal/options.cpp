#include "cli/terminal/options.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cmath>
#include <limits>

#include "support/error.h"
#include "support/overloaded.h"
#include "support/text/ascii.h"

namespace tilesmith::cli {
namespace {

/// Decimal only: CLI11's own conversion would read `010` as eight, and wrap `-1` to a seed.
template <class Integer>
Integer parse_integer(const Option& option, const std::string& text) {
  const auto least = static_cast<Integer>(option.minimum);
  const Integer most = option.maximum ? *option.maximum : std::numeric_limits<Integer>::max();
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    throw InputError(fmt::format("{} takes a whole number from {} to {}, not `{}`", option.names,
                                 least, most, text));
  }
  return value;
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  const auto with = [&](const std::function<void(const std::string&)>& store) {
    return app.add_option_function<std::string>(option.names, store, option.help);
  };
  return match(
      option.to, [&](bool* to) { return app.add_flag(option.names, *to, option.help); },
      [&](std::string* to) {
        return app.add_option(option.names, *to, option.help)->default_str(*to);
      },
      [&](std::optional<std::string>* to) {
        return app.add_option_function<std::string>(
            option.names, [to](const std::string& text) { *to = text; }, option.help);
      },
      [&](std::vector<std::string>* to) {
        // A named option takes one value at a time, or it would swallow the positionals after it.
        return app.add_option(option.names, *to, option.help)
            ->allow_extra_args(!option.names.starts_with('-'));
      },
      [&](int* to) {
        return with([&option, to](auto& text) { *to = parse_integer<int>(option, text); })
            ->default_str(std::to_string(*to));
      },
      [&]<class Integer>(std::optional<Integer>* to) {
        return with([&option, to](auto& text) { *to = parse_integer<Integer>(option, text); });
      },
      [&](Duration* to) {
        return with([to](auto& text) { *to = parse_duration(text); })
            ->default_str(fmt::format("{}s", std::chrono::duration<double>(*to).count()));
      });
}

/// Whether an argument that starts with `-` is text, as in `simplify "-x // 4"`, and no option.
bool is_negated_text(const Usage& usage, const std::string& argument) {
  if (argument.size() < 2 || argument[0] != '-' || argument[1] == '-' || argument == "-h") {
    return false;
  }
  return std::ranges::none_of(usage.options, [&](const Option& option) {
    return option.names.starts_with(argument.substr(0, 2));
  });
}

}  // namespace

Duration parse_duration(std::string_view text) {
  using Unit = std::pair<std::string_view, double>;
  constexpr std::array<Unit, 5> units = {
      {{"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}}};
  // A century: longer times would overflow a clock that counts nanoseconds.
  constexpr double longest = 100 * 365 * 24 * 3600e3;

  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const auto* unit =
      std::ranges::find(units, std::string_view(end, text.data() + text.size()), &Unit::first);
  if (error == std::errc() && unit != units.end() && number >= 0 &&
      number * unit->second <= longest) {
    return Duration(std::llround(number * unit->second));
  }
  throw InputError(fmt::format("`{}` is not a duration such as 500ms, 60s, 10m or 8h", text));
}

std::optional<std::string> parse_options(const Usage& usage,
                                         const std::vector<std::string>& arguments) {
  CLI::App app(usage.summary, "tilesmith " + usage.name);
  app.footer("Example:\n  " + usage.example);
  for (const Option& option : usage.options) {
    CLI::Option* declared = declare(app, option)->required(option.required);
    declared->type_name(std::holds_alternative<Duration*>(option.to) ? "DURATION"
                                                                     : option.value_name);
    if (option.choices.empty()) continue;
    declared->check(CLI::IsMember(option.choices).description(""));
    declared->description(fmt::format("{}: {}", option.help, fmt::join(option.choices, ", ")));
  }

  // CLI11 wants the arguments last first, and takes whatever follows `--` as positional.
  std::vector<std::string> ordered;
  std::vector<std::string> negated;
  const auto marker = std::ranges::find(arguments, "--");
  for (const std::string& argument : std::ranges::subrange(arguments.begin(), marker)) {
    const bool positional = is_negated_text(usage, argument) && !is_digit(argument[1]);
    (positional ? negated : ordered).push_back(argument);
  }
  if (marker != arguments.end()) negated.insert(negated.end(), marker + 1, arguments.end());
  if (!negated.empty()) ordered.emplace_back("--");
  ordered.insert(ordered.end(), negated.begin(), negated.end());
  std::ranges::reverse(ordered);

  try {
    app.parse(ordered);
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}\n  see `tilesmith {} --help`", error.what(), usage.name));
  }
  return std::nullopt;
}

}  // namespace tilesmith::cli
