// A read at an index that depends on data.
//
// On numbers, each chooser has one value, and there is one element to read. On fingerprints it may
// have any within its bounds. So all the elements that it could pick are read, and hashed with the
// choices that lead to them. The result says the same whatever the layout of the tensor.

#include <algorithm>
#include <numeric>
#include <utility>

#include "oracle/lanes/warp.h"
#include "support/choices.h"

namespace tilesmith::oracle {
namespace {

constexpr int64_t most_choices = int64_t{1} << 26;

/// The choices of one lane.
struct Ballot {
  /// It may stand for its own negation or offset, so it counts from whichever end its word says.
  struct Chooser {
    Word first;
    Word step;
    int64_t count;
    Word weight = 0;  ///< By its rank among the words, since choosers come in no fixed order.
  };

  Ballot(LaneOperands values, int lane) {
    std::vector<Word> words;
    for (const LaneValue* value : values) {
      const auto [low, high] = value->bounds_at(lane);
      if (high - low >= most_choices / count)
        throw CannotFollow{"an index that data chooses among so many"};
      const Word up = value->words[lane] - static_cast<Word>(low);
      const Word down = static_cast<Word>(high) - value->words[lane];
      choosers.push_back({static_cast<Word>(up < down ? low : high), up < down ? 1 : ~Word{0},
                          static_cast<int64_t>(high - low + 1)});
      count *= choosers.back().count;
      words.push_back(low == high ? ~Word{0} : std::min(up, down));
    }
    for (size_t i = 0; i < choosers.size(); ++i) {
      if (choosers[i].count == 1) continue;
      identity += mix(0, words[i]);
      const auto comes_first = [&](const Word& other) {
        return std::pair(other, &other) < std::pair(words[i], &std::as_const(words[i]));
      };
      choosers[i].weight = mix(1, std::ranges::count_if(words, comes_first));
    }
  }

  std::vector<Chooser> choosers;
  int64_t count = 1;
  Word identity = 0;  ///< Of the data that chooses.
};

}  // namespace

void Warp::gather(const LaneProgram::Node& node, LaneMask mask, LaneValue& to) {
  const LaneProgram::Access& access = node.access;
  std::vector<const LaneValue*> choosers;
  choosers.reserve(node.operands.size());
  for (const Slot operand : node.operands) choosers.push_back(&value(operand, mask));
  const StorageState& storage = storages_[access.storage];
  const Word first = static_cast<Word>(*index(access.common)) + access.constant;
  const int64_t* varying = index(access.varying);
  const auto known_offset = [&](int lane) {
    return first + varying[access.varying == 0 ? 0 : lane];
  };

  // Lanes that choose among the same elements, as the rows of an embedding do, share the work.
  const bool can_share = node.is_separable && !access.may_race && storage.copies == 1;
  std::array<std::optional<Ballot>, max_lanes> ballots;
  std::array<Word, max_lanes> keys{};
  std::array<Word, max_lanes> digests{};
  LaneMask waiting = 0;
  for (LaneMask left = mask; left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    const Ballot& ballot = ballots[lane].emplace(choosers, lane);
    Word& key = keys[lane] =
        mix(mix(mix(mix(0, node.index), access.storage), storage.memory->version()),
            known_offset(lane));
    for (const auto& [start, step, count, weight] : ballot.choosers)
      key = mix(mix(mix(mix(key, start), step), count), weight);
    const auto found =
        can_share && ballot.count > 1 ? world_.choices.find(key) : world_.choices.end();
    if (found == world_.choices.end()) {
      waiting |= LaneMask{1} << lane;
    } else {
      to.own[lane] = mix(mix(0, ballot.identity), found->second);
    }
  }

  std::array<Word, max_lanes> read{};
  std::array<Word, max_lanes> firsts{};
  LaneMask varied = 0;
  const LaneMask computed = waiting;
  for (int64_t choice = 0; waiting != 0; ++choice) {
    world_.spend(std::popcount(waiting));
    std::array<Word, max_lanes> labels{};
    for (LaneMask left = waiting; left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      int64_t rest = choice;
      for (size_t i = 0; const auto& [start, step, count, weight] : ballots[lane]->choosers) {
        const int64_t taken = rest < count ? rest : rest % count;
        rest = rest < count ? 0 : rest / count;
        indices_[node.variables[i++]].values[lane] = static_cast<int64_t>(start + (step * taken));
        labels[lane] += weight * (taken + 1);
      }
    }
    ++clocks_[LaneProgram::gather_clock];
    const int64_t* chosen = index(node.index);

    // Bounds may be loose, but a valid workload never makes a choice that lies outside.
    Places further{};
    LaneMask inside = 0;
    for (LaneMask left = waiting; left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      further[lane] = chosen[program_.indices[node.index].lanes > 1 ? lane : 0];
      read[lane] = 0;
      if (ballots[lane]->count == 1 ||
          known_offset(lane) + further[lane] < static_cast<Word>(storage.size))
        inside |= LaneMask{1} << lane;
    }
    LaneValue elements = {.own = read.data()};
    load(access, inside, elements, further.data());
    for (LaneMask left = waiting; left != 0; left &= left - 1) {
      const int lane = std::countr_zero(left);
      if (choice == 0) firsts[lane] = read[lane];
      if (read[lane] != firsts[lane]) varied |= LaneMask{1} << lane;
      digests[lane] += mix(mix(0, labels[lane]), read[lane]);
      if (choice + 1 == ballots[lane]->count) waiting &= ~(LaneMask{1} << lane);
    }
  }

  for (LaneMask left = computed; left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    const bool is_varied = (varied >> lane) % 2 != 0;
    to.own[lane] = is_varied ? mix(mix(0, ballots[lane]->identity), digests[lane]) : firsts[lane];
    if (can_share && is_varied) world_.choices.emplace(keys[lane], digests[lane]);
  }
}

}  // namespace tilesmith::oracle
