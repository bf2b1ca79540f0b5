#pragma once

#include "ir/workload.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

/// A layer of a network, with the extents that networks have, and of about `most_work` iterations
/// at most.
Workload generate_layer(Choices& choices, double most_work);

}  // namespace tilesmith::fuzz
