#include "export/header.h"

#include <fmt/core.h>

#include "export/embedded.h"
#include "support/text/ascii.h"

namespace tilesmith {
namespace {

/// A model's names appear in string literals alone: a comment could be ended by one.
std::string port_macros(const std::string& prefix, std::span<const Plan::Port> ports) {
  std::string text = fmt::format("#define {}_COUNT {}\n", prefix, ports.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    text += fmt::format("#define {}_{} {} /* {} */\n", prefix, i, c_string(ports[i].name),
                        to_string(ports[i].type, ports[i].shape));
  }
  return text;
}

constexpr std::string_view own_part = R"(
/* This library, which is for the target {target} and the CPU {cpu}. */
#ifndef {prefix}_MODEL_H
#define {prefix}_MODEL_H

{inputs}
{outputs}
/* The same as `tilesmith_model`, for a program that links several libraries. */
#ifdef __cplusplus
extern "C"
#endif
const struct TilesmithModel* {entry}(void);

#endif
)";

}  // namespace

std::string c_name(std::string_view text) {
  std::string name;
  for (const char c : text) name += is_word_character(c) ? c : '_';
  return name;
}

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    // `?` could start a trigraph.
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<uint8_t>(c));
  }
  return literal + '"';
}

std::string own_entry(const std::string& name) {
  return "tilesmith_model_" + name;
}

std::string c_header(const std::string& name, const Manifest& manifest) {
  std::string prefix = "TILESMITH_";
  for (const char c : name) prefix += to_capital(c);
  return std::string(embedded::public_header()) +
         fmt::format(own_part, fmt::arg("target", manifest.target),
                     fmt::arg("cpu", manifest.cpu.name), fmt::arg("prefix", prefix),
                     fmt::arg("inputs", port_macros(prefix + "_INPUT", manifest.plan.inputs)),
                     fmt::arg("outputs", port_macros(prefix + "_OUTPUT", manifest.plan.outputs)),
                     fmt::arg("entry", own_entry(name)));
}

}  // namespace tilesmith
