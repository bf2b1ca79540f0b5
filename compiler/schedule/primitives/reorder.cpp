// reorder(k, i)
//
//   for i<3           for k<5
//     for j<4    =>     for j<4
//       for k<5           for i<3
//
// The named loops change places among themselves. Loops between them stay where they are.

#include <algorithm>

#include "schedule/legality/dataflow.h"

namespace tilesmith::primitives {
namespace {

constexpr Check reorder_nest{"reorder.nest"};
constexpr Check reorder_repeated{"reorder.repeated"};

Outcome apply_reorder(Edit& edit, const Arguments& arguments) {
  const auto& order = arguments.get<std::vector<LoopId>>(0);
  LoopPath deepest;
  std::vector<Loop> headers;
  for (const LoopId id : order) {
    if (LoopPath path = edit.path(id); path.size() > deepest.size()) deepest = std::move(path);
    headers.push_back(header_of(edit.loop(id)));
    if (std::ranges::count(order, id) > 1) {
      return refuse(reorder_repeated, fmt::format("{} is named twice", name_of(headers.back())));
    }
  }
  for (const Loop& header : headers) {
    if (std::ranges::count(deepest, header.id, &Loop::id) == 0) {
      return refuse(reorder_nest,
                    fmt::format("{} is not around {}", name_of(header), name_of(*deepest.back())));
    }
  }

  std::vector<Loop*> places;
  for (const Loop* loop : deepest) {
    if (std::ranges::count(order, loop->id) > 0) places.push_back(&edit.loop(loop->id));
    if (!places.empty() && loop != deepest.back() && loop->body.size() > 1) {
      return refuse(reorder_nest,
                    fmt::format("{} holds more than the loops to reorder", name_of(*loop)),
                    "reorder before stages are moved under it");
    }
  }
  for (size_t i = 0; i < places.size(); ++i) {
    headers[i].body = std::move(places[i]->body);
    *places[i] = std::move(headers[i]);
  }
  return checked(edit);
}

}  // namespace

Primitive reorder() {
  return {{.name = "reorder",
           .parameters = {{"loops", Parameter::Kind::Loops}},
           .checks = {reorder_nest, reorder_repeated}},
          Primitive::Gives::Nothing,
          apply_reorder};
}

}  // namespace tilesmith::primitives
