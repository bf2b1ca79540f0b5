#include "cli/isolated_check.h"

#include <unistd.h>

#include <cstring>
#include <tuple>
#include <type_traits>

#include "fuzz/process/isolate.h"

namespace tilesmith::cli {
namespace {

/// What the child sends back: a verdict, or the message of the error that took its place.
struct Reply {
  Verdict verdict;
  std::optional<std::string> bad_input;
  std::optional<std::string> missing;
};

constexpr const char* out_of_memory = "out of memory: use smaller shapes or a larger machine";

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
auto members(SkippedOracle& oracle) {
  auto& [a, b] = oracle;
  return std::tie(a, b);
}
auto members(Verdict& verdict) {
  auto& [a, b, c, d, e, f, g, h, i] = verdict;
  return std::tie(a, b, c, d, e, f, g, h, i);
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

Reply reply_of(const std::function<Verdict(const Announce&)>& work, const fuzz::Board& board) {
  board.post_phase("check");
  try {
    return {.verdict = work([&](std::string_view activity) { board.post_phase(activity); })};
  } catch (const InputError& error) {
    return {.bad_input = error.what()};
  } catch (const MissingDependency& error) {
    return {.missing = error.what()};
  } catch (const std::bad_alloc&) {
    return {.missing = out_of_memory};
  } catch (const std::exception& error) {
    return {.verdict = {.finding = Finding{.kind = Finding::Kind::InternalError,
                                           .blame = board.phase(),
                                           .message = error.what()}}};
  }
}

}  // namespace

Verdict isolated_check(const std::function<Verdict(const Announce&)>& work,
                       std::chrono::milliseconds patience) {
  // The user chose the shapes, so a case may have nearly all the memory that there is.
  const int64_t memory = sysconf(_SC_PHYS_PAGES) / 10 * 9 * sysconf(_SC_PAGESIZE);
  const auto bytes =
      fuzz::isolated([&](const fuzz::Board& board) { return encode(reply_of(work, board)); },
                     {.silence = patience, .resident_bytes = memory});
  if (!bytes) {
    const auto& [kind, blame, detail] = bytes.error();
    if (kind == "out-of-memory") throw MissingDependency(out_of_memory);
    const bool hung = kind == to_string(Finding::Kind::Hang);
    return {.finding = Finding{.kind = hung ? Finding::Kind::Hang : Finding::Kind::Crash,
                               .blame = blame,
                               .message = detail.substr(0, detail.find_last_not_of('\n') + 1)}};
  }
  Reply reply = decode(*bytes);
  if (reply.bad_input) throw InputError(*reply.bad_input);
  if (reply.missing) throw MissingDependency(*reply.missing);
  return std::move(reply.verdict);
}

}  // namespace tilesmith::cli
