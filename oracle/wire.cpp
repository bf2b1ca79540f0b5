#include "oracle/wire.h"

#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>

namespace tilesmith::oracle {
namespace {

// Structured bindings name every member, so a new one does not compile until it is listed here.
auto members(Refusal& refusal) {
  auto& [a, b, c] = refusal;
  return std::tie(a, b, c);
}
auto members(LooseBound& bound) {
  auto& [a, b, c, d] = bound;
  return std::tie(a, b, c, d);
}
auto members(Finding& finding) {
  auto& [a, b, c, d, e, f] = finding;
  return std::tie(a, b, c, d, e, f);
}
auto members(Verdict& verdict) {
  auto& [a, b, c, d, e, f, g, h] = verdict;
  return std::tie(a, b, c, d, e, f, g, h);
}
auto members(Reply& reply) {
  auto& [a, b, c] = reply;
  return std::tie(a, b, c);
}

/// Writes these bytes out, or fills them in: one description serves both directions.
using Channel = std::function<void(void* bytes, size_t count)>;

template <class T>
void transfer(const Channel& channel, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    channel(&value, sizeof value);
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    transfer(channel, present);
    if (present) transfer(channel, value ? *value : value.emplace());
  } else if constexpr (requires { value.resize(0); }) {
    size_t size = value.size();
    transfer(channel, size);
    value.resize(size);
    for (auto& element : value) transfer(channel, element);
  } else {
    std::apply([&](auto&... member) { (transfer(channel, member), ...); }, members(value));
  }
}

}  // namespace

std::string encode(Reply reply) {
  std::string bytes;
  transfer([&](void* from, size_t count) { bytes.append(static_cast<char*>(from), count); }, reply);
  return bytes;
}

Reply decode(std::string_view bytes) {
  Reply reply;
  transfer(
      [&](void* to, size_t count) {
        invariant(count <= bytes.size(), "a child process's reply is cut short");
        std::memcpy(to, bytes.data(), count);
        bytes.remove_prefix(count);
      },
      reply);
  return reply;
}

}  // namespace tilesmith::oracle
