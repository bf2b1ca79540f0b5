// Putting a copy between a stage and a tensor.
#pragma once

#include "schedule/primitive.h"

namespace tilesmith {

Parameter scope_parameter();
Scope scope_named(std::string_view name);

/// A new let tensor of the same type and shape.
TensorName add_cache(Edit& edit, const Buffer& cached, Scope scope);
/// `tensor[axes] = from[axes]`, with no loops yet.
Stage copy_stage(Program& program, TensorName tensor, const Buffer& from);

/// Places a new stage before its one reader, as far out as its own producers allow.
Outcome feed(Edit& edit, Stage stage, StageId reader);
/// Replaces `part` of a stage's value by a cache of `value`, over the axes that this depends on.
Outcome read_through_cache(Edit& edit, StageId id, Expr part, Expr value, const std::string& name);
/// Makes a stage write a cache, and adds the copy from it, as far out as its readers allow.
Outcome write_through_cache(Edit& edit, StageId id, Scope scope);

}  // namespace tilesmith
