#include "cli/cases/isolated_check.h"

#include "fuzz/isolate.h"
#include "support/serialize.h"

namespace tilesmith::cli {
namespace {

/// What the child sends back: a verdict, or the message of the error that took its place.
struct Reply {
  Verdict verdict;
  std::optional<std::string> bad_input;
  std::optional<std::string> missing;
};

constexpr const char* out_of_memory = "out of memory: use smaller shapes or a larger machine";

Reply reply_of(const std::function<Verdict(const Announce&)>& work, const Board& board) {
  board->phase.post("check");
  try {
    return {.verdict = work([&](std::string_view activity) { board->phase.post(activity); })};
  } catch (const InputError& error) {
    return {.bad_input = error.what()};
  } catch (const MissingDependency& error) {
    return {.missing = error.what()};
  } catch (const std::bad_alloc&) {
    return {.missing = out_of_memory};
  } catch (const std::exception& error) {
    return {.verdict = {.finding = Finding{.kind = Finding::Kind::InternalError,
                                           .blame = board->phase.read(),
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
