// Schedules in the shapes that GPU programs have. Blind steps seldom line up the ten that it takes
// to reach a shared tile or a cross-thread reduction.
#pragma once

#include "fuzz/generate/walk.h"

namespace tilesmith::fuzz {

/// Goes through the stages from the last to the first. Extents, axes and places are drawn with no
/// regard to legality, and what is refused is dropped.
void shape_for_gpu(Choices& choices, Walk& walk);

/// Mostly plain `cuda` or `opencl`.
Target draw_gpu_target(Choices& choices);

}  // namespace tilesmith::fuzz
