#include "oracle/lanes/memory.h"

namespace tilesmith::oracle {

LaneMemory::LaneMemory(const LaneProgram::Region& region, const Array* given)
    : array_(given != nullptr ? *given
                              : new_words(region.bytes / region.word_bytes * region.lanes)),
      is_shared_(region.owner < LaneProgram::Region::Owner::Iteration) {
  if (given == nullptr) forget();
}

void LaneMemory::forget() {
  if (first_changed_ < end_of_changed_)
    std::fill(words_ + first_changed_, words_ + end_of_changed_, unwritten_word);
  first_changed_ = INT64_MAX;
  end_of_changed_ = 0;
  ++version_;
}

}  // namespace tilesmith::oracle
