// Evolutionary search over the spaces of one task. It measures nothing and reads no clock, so the
// same seed and the same times give the same candidates.
#pragma once

#include <deque>
#include <set>

#include "tune/forms.h"
#include "tune/isolation.h"
#include "tune/search/cost_model.h"

namespace tilesmith::tune {

struct Candidate {
  size_t space = 0;
  std::string trace;
  uint64_t fingerprint = 0;  ///< Of its loop program, which several traces may give.
  Features features;
};

class Search {
 public:
  Search(std::vector<Space> spaces, Platform platform, uint64_t seed);

  const std::vector<Space>& spaces() const { return spaces_; }

  /// Hears of each distinct trace that was refused, and of each draw that went wrong, up to the
  /// step at which it did.
  std::function<void(const Candidate&, const Failure&)> on_failure;

  /// Once it says no, `propose` returns what it has.
  std::function<bool()> may_go_on = [] { return true; };

  /// To be proposed before anything is bred: the usual decisions of each space, which are near the
  /// default schedule's, and those of these records of other tasks.
  void start_from(std::span<const Record> similar);

  /// Takes in the task's records, the fastest first, as `learn` does. Returns what it made of a
  /// sample of them.
  std::vector<std::pair<Record, Fallible<Candidate>>> recall(const Workload& task,
                                                             std::span<const Record> records);

  /// Up to `count` that were not proposed before. None means that the spaces are used up. Without a
  /// model they are drawn at random.
  std::vector<Candidate> propose(size_t count, CostModel* model);

  void learn(const Candidate& candidate, std::optional<double> ms);

 private:
  struct Wish {
    size_t space;
    Decider decider;
  };
  struct Scored {
    Candidate candidate;
    float score;
  };

  Wish at_random();
  std::vector<Wish> offspring(std::span<const Candidate> parents, size_t count);
  std::vector<Candidate> elite() const;
  std::vector<Candidate> evolve(size_t count, CostModel& model);

  /// Those that are valid, worth measuring, and neither proposed before nor among `known`.
  std::vector<Candidate> realize(const std::vector<Wish>& wishes, std::set<uint64_t>& known);
  std::string steps_until_failure(const Wish& wish) const;
  Candidate describe(size_t space, const Schedule& schedule) const;
  bool is_wasteful(const Space& space, const Program& program) const;
  void add_new(std::vector<Candidate>& to, std::vector<Candidate> more, size_t count);

  std::vector<Space> spaces_;
  Platform platform_;
  Choices choices_;
  double flop_;
  std::deque<Wish> first_;
  std::multimap<double, Candidate> measured_;
  std::set<uint64_t> proposed_;  ///< Fingerprints, and hashes of traces.
  size_t refusals_ = 0;
};

}  // namespace tilesmith::tune
