#include "cli/cases/isolated_check.h"

#include <tuple>

#include "fuzz/isolate.h"
#include "support/serialize.h"

namespace tilesmith {

// Structured bindings name every member, so a new one does not compile until it is listed here.
static auto members(Refusal& refusal) {
  auto& [a, b, c] = refusal;
  return std::tie(a, b, c);
}
static auto members(LooseBound& bound) {
  auto& [a, b, c, d] = bound;
  return std::tie(a, b, c, d);
}
static auto members(Finding& finding) {
  auto& [a, b, c, d, e, f, g, h, i, j, k] = finding;
  return std::tie(a, b, c, d, e, f, g, h, i, j, k);
}
static auto members(SkippedOracle& oracle) {
  auto& [a, b] = oracle;
  return std::tie(a, b);
}
static auto members(Verdict& verdict) {
  auto& [a, b, c, d, e, f, g, h, i, j] = verdict;
  return std::tie(a, b, c, d, e, f, g, h, i, j);
}

}  // namespace tilesmith

namespace tilesmith::cli {
namespace {

/// What the child sends back: a verdict, or the message of the error that took its place.
struct Reply {
  Verdict verdict;
  std::optional<std::string> bad_input;
  std::optional<std::string> missing;
};

constexpr const char* out_of_memory = "out of memory: use smaller shapes or a larger machine";

auto members(Reply& reply) {
  auto& [a, b, c] = reply;
  return std::tie(a, b, c);
}

Reply reply_of(const std::function<Verdict(const Announce&)>& work, const Board& board) {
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
  const auto bytes =
      fuzz::isolated([&](const Board& board) { return serialize(reply_of(work, board)); },
                     {.silence = patience, .resident_bytes = most_memory()});
  if (!bytes) {
    const fuzz::Failure& death = bytes.error();
    if (death.kind == "out-of-memory") throw MissingDependency(out_of_memory);
    const bool hung = death.kind == to_string(Finding::Kind::Hang);
    return {.finding = Finding{
                .kind = hung ? Finding::Kind::Hang : Finding::Kind::Crash,
                .blame = death.blame,
                .message = death.detail.substr(0, death.detail.find_last_not_of('\n') + 1)}};
  }
  auto reply = deserialize<Reply>(*bytes);
  if (reply.bad_input) throw InputError(*reply.bad_input);
  if (reply.missing) throw MissingDependency(*reply.missing);
  return std::move(reply.verdict);
}

}  // namespace tilesmith::cli
