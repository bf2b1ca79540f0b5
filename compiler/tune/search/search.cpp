#include "tune/search/search.h"

#include <algorithm>

#include "analysis/constant_nests.h"
#include "ir/site.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "support/files/reading.h"
#include "support/files/scratch_folder.h"

namespace tilesmith::tune {
namespace {

constexpr size_t elite_size = 5;
constexpr int generations = 3;
/// Bred in each generation, for each candidate that is to be measured.
constexpr size_t litter = 2;
/// One in this many is drawn at random, so that the model also learns what it would not have
/// chosen.
constexpr uint64_t explorers = 10;
constexpr size_t most_recalled = 96;

/// A candidate may do this many times its workload's iterations, and hold this many bytes more.
constexpr double most_recomputation = 4;
constexpr double spare_bytes = 256 << 20;

uint64_t hash_of(std::string_view text) {
  return mix_text(0, text);
}

double bytes_of(Type type, const Shape& shape) {
  return static_cast<double>(byte_count(type, shape));
}

/// What comes back from a draw.
struct Drawn {
  Candidate candidate;
  std::optional<Failure> refusal = {};
  bool is_wasteful = false;
};

}  // namespace

Search::Search(std::vector<Space> spaces, Platform platform, uint64_t seed)
    : spaces_(std::move(spaces)),
      platform_(std::move(platform)),
      choices_(seed),
      flop_(flop_of(spaces_[0].workload)) {}

void Search::start_from(std::span<const Record> similar) {
  for (size_t space = 0; space < spaces_.size(); ++space) first_.push_back({space, Decider()});
  Arena arena;
  for (const Record& record : similar) {
    const size_t space = std::ranges::find(spaces_, record.form, &Space::name) - spaces_.begin();
    if (space == spaces_.size()) continue;
    try {
      first_.push_back({space, Decider(decisions_of(parse_trace(arena, record.trace)))});
    } catch (const InputError&) {
      continue;  // Its own task reports it.
    }
  }
}

std::vector<std::pair<Record, Fallible<Candidate>>> Search::recall(
    const Workload& task, std::span<const Record> records) {
  // Half are the fastest, and half are spread over the rest.
  const size_t step = 1 + (records.size() / (most_recalled / 2));
  std::vector<Record> sample;
  for (size_t i = 0; i < records.size(); ++i) {
    proposed_.insert(hash_of(records[i].trace));
    const bool is_ours = std::ranges::count(spaces_, records[i].form, &Space::name) > 0;
    if (is_ours && records[i].ms && (i < most_recalled / 2 || i % step == 0))
      sample.push_back(records[i]);
  }
  const auto replayed = each_isolated<Drawn>(sample.size(), [&](size_t i) -> Fallible<Drawn> {
    const Fallible<Revived> revived = revive(sample[i], task, platform_.target);
    if (!revived) return std::unexpected(revived.error());
    const size_t space = std::ranges::find(spaces_, sample[i].form, &Space::name) - spaces_.begin();
    return Drawn{describe(space, revived->schedule)};
  });
  std::vector<std::pair<Record, Fallible<Candidate>>> recalled;
  for (size_t i = 0; i < sample.size(); ++i) {
    if (!replayed[i]) {
      recalled.emplace_back(sample[i], std::unexpected(replayed[i].error()));
      continue;
    }
    learn(replayed[i]->candidate, sample[i].ms);
    recalled.emplace_back(sample[i], replayed[i]->candidate);
  }
  return recalled;
}

void Search::learn(const Candidate& candidate, std::optional<double> ms) {
  proposed_.insert(candidate.fingerprint);
  if (ms) measured_.emplace(*ms, candidate);
}

std::vector<Candidate> Search::propose(size_t count, CostModel* model) {
  std::vector<Candidate> chosen;
  while (!first_.empty() && chosen.size() < count) {
    const auto end =
        first_.begin() + static_cast<ptrdiff_t>(std::min(first_.size(), count - chosen.size()));
    std::set<uint64_t> known;
    add_new(chosen, realize({first_.begin(), end}, known), count);
    first_.erase(first_.begin(), end);
  }
  // The first are measured before any is bred from them.
  if (!chosen.empty()) return chosen;

  if (model != nullptr && !measured_.empty()) {
    size_t bred = 0;
    for (size_t i = 0; i < count; ++i) bred += choices_.chance(1, explorers) ? 0 : 1;
    add_new(chosen, evolve(bred, *model), count);
  }
  // Draws that bring nothing new, and not even a new refusal, end it.
  for (size_t in_vain = 0, draws = 0;
       chosen.size() < count && may_go_on() && in_vain < 48 && draws < 64 * count + 512;) {
    std::vector<Wish> wishes;
    while (wishes.size() < std::max(count - chosen.size(), in_vain)) wishes.push_back(at_random());
    const size_t before = chosen.size() + refusals_;
    std::set<uint64_t> known;
    add_new(chosen, realize(wishes, known), count);
    in_vain = chosen.size() + refusals_ > before ? 0 : in_vain + wishes.size();
    draws += wishes.size();
  }
  return chosen;
}

void Search::add_new(std::vector<Candidate>& to, std::vector<Candidate> more, size_t count) {
  for (Candidate& candidate : more) {
    if (to.size() < count && proposed_.insert(candidate.fingerprint).second)
      to.push_back(std::move(candidate));
  }
}

Search::Wish Search::at_random() {
  const size_t space = choices_.below(spaces_.size());
  return {space, Decider({}, choices_.bits())};
}

/// The fastest, and the fastest of each space unless it is far behind.
std::vector<Candidate> Search::elite() const {
  std::vector<Candidate> parents;
  for (const auto& [ms, candidate] : measured_) {
    if (parents.size() >= elite_size && ms > 2 * measured_.begin()->first) break;
    if (parents.size() < elite_size ||
        std::ranges::count(parents, candidate.space, &Candidate::space) == 0)
      parents.push_back(candidate);
  }
  return parents;
}

std::vector<Search::Wish> Search::offspring(std::span<const Candidate> parents, size_t count) {
  Arena arena;
  std::vector<Trace> traces;
  for (const Candidate& parent : parents) traces.push_back(parse_trace(arena, parent.trace));
  // The better of two.
  const auto pick = [&] {
    const size_t one = choices_.below(parents.size());
    return std::min<size_t>(one, choices_.below(parents.size()));
  };
  std::vector<Wish> wishes;
  while (wishes.size() < count) {
    const size_t parent = pick();
    const size_t other = pick();
    const bool crosses =
        other != parent && parents[other].space == parents[parent].space && choices_.chance(1, 4);
    wishes.push_back(
        {parents[parent].space, Decider(crosses ? crossed(traces[parent], traces[other], choices_)
                                                : mutated(traces[parent], choices_))});
  }
  return wishes;
}

std::vector<Candidate> Search::evolve(size_t count, CostModel& model) {
  std::vector<Scored> pool;
  std::set<uint64_t> known;
  std::vector<Candidate> parents = elite();
  for (int generation = 0; generation < generations && may_go_on(); ++generation) {
    std::vector<Wish> wishes = offspring(parents, litter * count);
    for (size_t i = 0; generation == 0 && i < count; ++i) wishes.push_back(at_random());
    std::vector<Candidate> born = realize(wishes, known);
    std::vector<Features> features(born.size());
    std::ranges::transform(born, features.begin(), &Candidate::features);
    const std::vector<float> scores = model.predict(features);
    for (size_t i = 0; i < born.size(); ++i) pool.push_back({std::move(born[i]), scores[i]});
    std::ranges::stable_sort(pool, std::greater(), &Scored::score);
    // The measured best stays a parent, since the model's favourites may all be its mistakes.
    parents.resize(1);
    for (size_t i = 0; i < std::min(elite_size, pool.size()); ++i)
      parents.push_back(pool[i].candidate);
  }
  // Of those that the model cannot tell apart, one is enough at first.
  std::vector<Candidate> best;
  for (const bool are_twins : {false, true}) {
    for (size_t i = 0; i < pool.size() && best.size() < count; ++i) {
      if ((i > 0 && pool[i].score == pool[i - 1].score) == are_twins)
        best.push_back(pool[i].candidate);
    }
  }
  return best;
}

Candidate Search::describe(size_t space, const Schedule& schedule) const {
  return {space, to_string(schedule.trace()), hash_of(to_string(schedule.program())),
          features_of(schedule.program(), flop_)};
}

bool Search::is_wasteful(const Space& space, const Program& program) const {
  if (space.pattern) return false;
  double iterations_left = 1e4;
  for (const Tensor& tensor : space.workload.tensors)
    iterations_left += tensor.definition ? most_recomputation * work_of(*tensor.definition) : 0;
  double bytes_left = spare_bytes;
  for (const Tensor& tensor : spaces_[0].workload.tensors)
    bytes_left += tensor.role == Role::Let ? bytes_of(tensor.type, tensor.shape) : 0;

  const std::vector<Site> sites = sites_of(program);
  const std::set<TensorName> precomputed = precomputed_tensors(program);
  for (const Site& site : sites) {
    const Buffer& buffer = program.buffer(site.stage->tensor);
    // Threads share a fetch among them.
    if (precomputed.contains(buffer.name) || site.stage->fetch_width > 0) continue;
    double iterations = 1;
    for (const Loop* loop : site.loops) iterations *= static_cast<double>(axis_of(*loop).extent);
    iterations_left -= iterations;
    if (buffer.role == Role::Let && home_of(sites, buffer).empty())
      bytes_left -= bytes_of(buffer.type, buffer.stored_shape());
  }
  return iterations_left < 0 || bytes_left < 0;
}

/// Draws again, and writes each step down before it is tried, since a crash leaves no answer.
std::string Search::steps_until_failure(const Wish& wish) const try {
  const ScratchFolder folder;
  const std::string file = folder.write("trace", "");
  each_isolated<bool>(1, [&](size_t) {
    spaces_[wish.space].draw(platform_, wish.decider, [&](Trace taken, const Step& next) {
      taken.push_back(next);
      folder.write("trace", to_string(taken));
    });
    return true;
  });
  return read_file(file);
} catch (const MissingDependency&) {
  return {};  // With no room for the file, the message still has the decisions.
}

std::vector<Candidate> Search::realize(const std::vector<Wish>& wishes, std::set<uint64_t>& known) {
  auto results = each_isolated<Drawn>(wishes.size(), [&](size_t i) -> Fallible<Drawn> {
    const auto& [space, decider] = wishes[i];
    const auto [trace, schedule] = spaces_[space].draw(platform_, decider);
    if (!schedule)
      return Drawn{{.space = space, .trace = to_string(trace)}, failure_of(schedule.error())};
    if (is_wasteful(spaces_[space], schedule->program())) return Drawn{.is_wasteful = true};
    return Drawn{describe(space, *schedule)};
  });
  std::vector<Candidate> fresh;
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i] && on_failure) {
      results[i].error().message += "\nwhile drawing with " + wishes[i].decider.describe();
      on_failure({.space = wishes[i].space, .trace = steps_until_failure(wishes[i])},
                 results[i].error());
    }
    if (!results[i] || results[i]->is_wasteful) continue;
    Candidate& candidate = results[i]->candidate;
    const uint64_t text = hash_of(candidate.trace);
    if (proposed_.contains(text) || proposed_.contains(candidate.fingerprint)) continue;
    if (results[i]->refusal) {
      proposed_.insert(text);
      ++refusals_;
      if (on_failure) on_failure(candidate, *results[i]->refusal);
    } else if (known.insert(candidate.fingerprint).second) {
      fresh.push_back(std::move(candidate));
    }
  }
  return fresh;
}

}  // namespace tilesmith::tune
