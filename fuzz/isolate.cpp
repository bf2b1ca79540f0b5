#include "fuzz/isolate.h"

namespace tilesmith::fuzz {

std::optional<Failure> failure_of(const Child& child) {
  if (!child.death()) return std::nullopt;
  const std::string variant = child.board()->variant.read();
  return Failure{.kind = child.death()->kind,
                 .blame = child.board()->phase.read(),
                 .detail = child.death()->detail,
                 .oracle = "process watch",
                 .device = child.board()->device.read(),
                 .variant = variant.empty() ? Variant() : variant_from(parse_json(variant))};
}

std::expected<std::string, Failure> isolated(
    const std::function<std::string(const Board&)>& compute, Limits limits) {
  Child child([&](const Board& board) { board->text.post(compute(board)); }, limits);
  while (!child.ended(std::chrono::milliseconds(20))) continue;
  if (child.death()) return std::unexpected(*failure_of(child));
  return child.board()->text.read();
}

std::optional<Failure> run_isolated(const FuzzTarget& target, std::string_view text,
                                    const Context& context, Limits limits) {
  const auto answer = isolated(
      [&](const Board& board) {
        Context own = context;
        own.on_phase = [&](std::string_view phase) { board->phase.post(phase); };
        own.on_device = [&](std::string_view device) { board->device.post(device); };
        own.on_variant = [&](const Variant& variant) {
          board->variant.post(print_json(to_json(variant)));
        };
        board->phase.post(target.name);
        const std::optional<Failure> failure = run_case(target, text, own);
        return failure ? print_json(to_json(*failure)) : "";
      },
      limits);
  if (!answer) return answer.error();
  if (answer->empty()) return std::nullopt;
  return failure_from(parse_json(*answer));
}

}  // namespace tilesmith::fuzz
