// One region of the lane machine's memory.
//
// Races are found as in interpret/shadow_memory.h, by the last write and a read of each word. Here
// only the regions that a parallel loop or a launch both shares and writes pay for that.
#pragma once

#include <algorithm>

#include "oracle/lanes/program.h"

namespace tilesmith::oracle {

/// A time, with the number of a thread in the bits that are left free.
using Moment = uint64_t;
inline constexpr Moment one_tick = 1U << 16U;

/// The present, within a parallel loop or a launch.
struct TeamTime {
  Moment start = one_tick;   ///< Of the first iteration or block.
  Moment member = one_tick;  ///< Of this one.
  Moment now = one_tick;     ///< Of its last barrier.
};

class LaneMemory {
 public:
  /// A parameter's words are given, and any others start unwritten.
  LaneMemory(const LaneProgram::Region& region, const Array* given);

  Word* words() const { return words_; }
  /// It differs after each change.
  uint64_t version() const { return version_; }
  void note_change(int64_t first, int64_t end) {
    ++version_;
    first_changed_ = std::min(first_changed_, first);
    end_of_changed_ = std::max(end_of_changed_, end);
  }
  /// Makes every word unwritten again, at the cost of those that were written.
  void forget();

  /// Notes an access by one thread. False if nothing orders it with an earlier one that it must not
  /// meet.
  bool is_ordered(int64_t place, bool writes, const TeamTime& time, int64_t thread) {
    if (marks_.empty()) marks_.resize(array_.size());
    const Moment own = time.now + thread;
    const auto is_of_another_member = [&](Moment mark) {
      return is_shared_ && mark >= time.start && mark < time.member;
    };
    const auto is_of_another_thread = [&](Moment mark) { return mark >= time.now && mark != own; };
    auto& [written, read] = marks_[place];
    if (is_of_another_member(written) || is_of_another_thread(written)) return false;
    if (writes) {
      written = own;
      return !is_of_another_member(read) && !is_of_another_thread(read);
    }
    constexpr Moment many_threads = one_tick - 1;
    if (!is_of_another_member(read))
      read = is_of_another_thread(read) ? time.now + many_threads : own;
    return true;
  }

 private:
  Array array_;
  Word* words_ = words_in(array_).data();
  bool is_shared_;  ///< Among iterations or blocks.
  uint64_t version_ = 1;
  int64_t first_changed_ = 0;
  int64_t end_of_changed_ = array_.size();
  std::vector<std::array<Moment, 2>> marks_;
};

}  // namespace tilesmith::oracle
