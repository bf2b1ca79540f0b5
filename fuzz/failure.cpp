#include "fuzz/failure.h"

#include <fmt/core.h>

#include <sstream>

#include "support/error.h"

namespace tilesmith::fuzz {

namespace {

constexpr std::string_view cache_word = "cache=";
constexpr std::string_view cores_word = "cores=";

/// The positive number after `name`.
template <class Number>
Number number_in(const std::string& word, std::string_view name, std::string_view unit) {
  Number number = 0;
  if (!(std::istringstream(word.substr(name.size())) >> number) || number < 1)
    throw InputError(fmt::format("`{}` is not a number of {}", word, unit));
  return number;
}

}  // namespace

std::string features_of(const Cpu& cpu) {
  std::string text(to_string(cpu.architecture));
  for (const std::string& feature : cpu.features) text += ' ' + feature;
  return fmt::format("{} {}{} {}{}", text, cache_word, cpu.cache_bytes, cores_word, cpu.cores);
}

std::string_view name_of(std::optional<Optimization> optimization) {
  if (!optimization) return "none";
  return optimization == Optimization::Full ? "full" : "minimal";
}

Variant parse_variant(const std::string& cpu, std::string_view optimization, int64_t threads) {
  constexpr int64_t most_threads = 4096;
  if (threads < 1 || threads > most_threads)
    throw InputError(fmt::format("the threads must be from 1 to {}", most_threads));
  std::istringstream words(cpu);
  std::string word;
  words >> word;
  Variant variant = {.cpu = cpu_named(word), .threads = static_cast<int>(threads)};
  while (words >> word) {
    if (word.starts_with(cache_word)) {
      variant.cpu.cache_bytes = number_in<int64_t>(word, cache_word, "bytes");
    } else if (word.starts_with(cores_word)) {
      variant.cpu.cores = number_in<int>(word, cores_word, "cores");
    } else {
      variant.cpu.features.push_back(word);
    }
  }
  for (const Optimization level : {Optimization::Minimal, Optimization::Full}) {
    if (name_of(level) == optimization) variant.optimization = level;
  }
  if (name_of(variant.optimization) != optimization) {
    throw InputError(
        fmt::format("the optimization is `minimal`, `full` or `none`, and not `{}`", optimization));
  }
  return variant;
}

Json::object_t to_json(const Variant& variant) {
  return {{"cpu", features_of(variant.cpu)},
          {"optimization", name_of(variant.optimization)},
          {"threads", variant.threads}};
}

Variant variant_from(const Json& json) {
  return parse_variant(json.at("cpu").get<std::string>(),
                       json.at("optimization").get<std::string>(),
                       json.at("threads").get<int64_t>());
}

Json::object_t to_json(const Failure& failure) {
  return {{"blame", failure.blame},
          {"kind", failure.kind},
          {"signature", failure.signature()},
          {"detail", failure.detail},
          {"oracle", failure.oracle},
          {"device", failure.device},
          {"variant", to_json(failure.variant)},
          {"before", failure.before},
          {"after", failure.after},
          {"script", failure.script}};
}

Failure failure_from(const Json& json) {
  return {.kind = json.at("kind"),
          .blame = json.at("blame"),
          .detail = json.at("detail"),
          .oracle = json.at("oracle"),
          .device = json.at("device"),
          .variant = variant_from(json.at("variant")),
          .before = json.at("before"),
          .after = json.at("after"),
          .script = text_at(json, "script")};
}

}  // namespace tilesmith::fuzz
