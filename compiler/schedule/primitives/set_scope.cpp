// set_scope(B, local)
//
//   B: f32[10]    =>    B: f32[10] local
//
// On a GPU `shared` is one copy a block, and `local` one copy a thread. On a CPU all scopes are one
// memory, and size alone decides between stack and workspace.

#include "schedule/rewrites/caching.h"

namespace tilesmith::primitives {
namespace {

constexpr Check set_scope_tensor{"set_scope.tensor"};

Outcome apply_set_scope(Edit& edit, const Arguments& arguments) {
  Buffer& buffer = edit.program.buffer(arguments.get<TensorName>(0));
  const Scope scope = scope_named(arguments.get<std::string>(1));
  if (buffer.role != Role::Let && scope != Scope::Global) {
    return refuse(set_scope_tensor,
                  fmt::format("the {} {} is in the caller's memory", to_string(buffer.role),
                              buffer.name.str()),
                  "give it a cache");
  }
  buffer.scope = scope;
  return {};
}

}  // namespace

Primitive set_scope() {
  return {{.name = "set_scope",
           .parameters = {{"tensor", Parameter::Kind::Tensor}, scope_parameter()},
           .checks = {set_scope_tensor}},
          Primitive::Gives::Nothing,
          apply_set_scope};
}

}  // namespace tilesmith::primitives
