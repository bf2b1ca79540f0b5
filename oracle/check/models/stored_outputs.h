// The comparison with outputs that another program computed, in another order.
#pragma once

#include <functional>
#include <optional>

#include "oracle/check/clarity.h"
#include "oracle/check/models/test_folder.h"
#include "oracle/interpret/execution.h"
#include "oracle/semantics/enclosure.h"

namespace tilesmith::oracle {

/// What may excuse a difference. Each may be empty, and is asked only if there is one.
struct Excuses {
  /// The reference's answer for the element at an offset. It counts where it spans a jump.
  std::function<Expected(int64_t offset)> range;
  /// What NoiseMeter gives for this output.
  std::function<Array()> noise;
};

struct Agreement {
  std::optional<Fault> fault;
  std::vector<Clarity> clarity = {};  ///< Of each element.
};

/// Integers must be equal, and floats within `1e-7 + 1e-3 * |stored|` and two steps of their type,
/// but for the excuses. With Origin::Reference all of a range counts.
Agreement compare_with_stored(const std::string& name, const Array& actual, const Array& stored,
                              const Excuses& excuses = {}, Origin origin = Origin::Runtime);

}  // namespace tilesmith::oracle
