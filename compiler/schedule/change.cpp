#include "schedule/change.h"

#include <algorithm>

namespace tilesmith {

Change change_between(const Program& before, const Program& after) {
  const size_t first = std::ranges::mismatch(before.body, after.body).in1 - before.body.begin();
  const auto a = std::span(before.body).subspan(first);
  const auto b = std::span(after.body).subspan(first);
  const size_t last = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  return {a.first(a.size() - last), b.first(b.size() - last)};
}

void catch_up(Program& before, const Program& after, const Change& change) {
  // Every member is named, so that a new one cannot be forgotten here.
  auto& [arena, target, buffers, body, ids_used] = before;
  const auto [stale, fresh] = change;
  const auto first = body.begin() + (stale.data() - body.data());
  const auto common = static_cast<ptrdiff_t>(std::min(stale.size(), fresh.size()));
  const auto rest = std::copy_n(fresh.begin(), common, first);
  body.insert(body.erase(rest, first + std::ssize(stale)), fresh.begin() + common, fresh.end());
  buffers = after.buffers;
  ids_used = after.ids_used;
}

}  // namespace tilesmith
