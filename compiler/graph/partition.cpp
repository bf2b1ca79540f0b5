#include "graph/partition.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "graph/chains.h"
#include "graph/dependencies.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// Inlining makes a task's compile time grow faster than its length.
constexpr size_t max_task_tensors = 16;
/// Likewise for the tensors that one may read, counted once for each of its readers.
constexpr size_t max_task_operands = 100;

using Members = std::vector<size_t>;

/// A reduction or a scan.
bool is_anchor(const Tensor& tensor) {
  return tensor.definition && (tensor.definition->reducer || tensor.definition->step);
}

/// A reduction along one tensor, and so no product of two. It may also read earlier statistics.
bool is_statistic(const Tensor& tensor) {
  if (!tensor.definition || !tensor.definition->reducer || tensor.definition->step) return false;
  std::set<TensorName> walked;
  for (const Expr load : loads_in(tensor.definition->value)) {
    const auto walks = [&](const Axis& axis) { return contains(load, axis.var); };
    if (std::ranges::any_of(tensor.definition->reduction_axes, walks)) walked.insert(load.tensor());
  }
  return walked.size() == 1;
}

/// Puts each defined tensor into a group. Only a group's last tensor, its tail, is read from
/// outside, so the groups can run in the order of their tails.
class Grouping {
 public:
  Grouping(const Workload& model, size_t most_members)
      : tensors_(model.tensors),
        most_members_(most_members),
        readers_(tensors_.size()),
        tails_(tensors_.size()) {
    std::map<TensorName, size_t> places;
    for (size_t place = 0; place < tensors_.size(); ++place) {
      places.emplace(tensors_[place].name, place);
      for (const TensorName operand : operands_of(tensors_[place])) {
        readers_[places.at(operand)].insert(place);
      }
    }
    for (size_t place = 0; place < tensors_.size(); ++place) {
      if (tails_[place] || !is_statistic(tensors_[place])) continue;
      const Members members = with_rows(place);
      for (const size_t member : members) join(member, members.back());
    }
    // Last first: where two anchors meet in a sum, the later one takes it.
    for (size_t place = tensors_.size(); place-- > 0;) {
      if (!is_anchor(tensors_[place]) || tails_[place]) continue;
      // Beside its only reader, a scan may keep just its latest steps.
      const bool is_scan = bool(tensors_[place].definition->step);
      const Members members = grown(place, [&](size_t next, const Members& before) {
        return is_elementwise(next, before) ||
               (is_scan && readers_[place] == std::set{next} && !is_anchor(tensors_[next]));
      });
      for (const size_t member : members) join(member, members.back());
    }
    for (size_t place = tensors_.size(); place-- > 0;) {
      if (tensors_[place].definition && !tails_[place]) join(place, sole_reader(place));
    }
  }

  const FusedGroups& groups() const { return groups_; }
  const std::vector<std::set<size_t>>& readers() const { return readers_; }

 private:
  void join(size_t member, size_t tail) {
    tails_[member] = tail;
    groups_[tail].insert(member);
    operand_counts_[tail] += operands_of(tensors_[member]).size();
  }

  /// Whether the tensor at `place` needs, of each of `members`, only elements whose first `rank`
  /// indices are its own.
  bool keeps_indices(size_t place, const Members& members, size_t rank) const {
    const Tensor& tensor = tensors_[place];
    const Shape& shape = tensors_[members[0]].shape;
    if (tensor.shape.size() < rank ||
        !std::ranges::equal(std::span(shape).first(rank), std::span(tensor.shape).first(rank)))
      return false;
    for (size_t i = 0; i < rank; ++i) {
      if (tensor.definition->axes[i].open != tensors_[members[0]].definition->axes[i].open)
        return false;
    }
    return std::ranges::all_of(loads_in(tensor.definition->value), [&](Expr load) {
      const auto is_read = [&](size_t member) { return tensors_[member].name == load.tensor(); };
      if (std::ranges::none_of(members, is_read)) return true;
      for (size_t i = 0; i < rank; ++i) {
        if (shape[i] != 1 && load[i] != tensor.definition->axes[i].var) return false;
      }
      return true;
    });
  }

  bool is_elementwise(size_t place, const Members& members) const {
    const Tensor& tensor = tensors_[place];
    return !is_anchor(tensor) && tensor.shape == tensors_[members[0]].shape &&
           keeps_indices(place, members, tensor.shape.size());
  }

  /// A statistic of each row, with all that goes on to work on the rows one by one, as in a softmax
  /// or a layer norm. Nothing unless that comes back to whole rows.
  Members with_rows(size_t statistic) const {
    const Shape& shape = tensors_[statistic].shape;
    const size_t rank = shape.rend() - std::find_if(shape.rbegin(), shape.rend(),
                                                    [](int64_t extent) { return extent != 1; });
    const auto rows_through = [&](bool (*may_join)(const Tensor&)) {
      const Members members = grown(statistic, [&](size_t next, const Members& before) {
        return (!is_anchor(tensors_[next]) || may_join(tensors_[next])) &&
               keeps_indices(next, before, rank);
      });
      const Tensor& last = tensors_[members.back()];
      return rank > 0 && element_count(last.shape) > element_count(shape) ? members : Members();
    };
    const Members members = rows_through(is_statistic);
    // The statistics of an online softmax are still needed after its product.
    return members.empty() && is_peak_of_softmax(statistic)
               ? rows_through([](const Tensor& anchor) { return !anchor.definition->step; })
               : members;
  }

  /// A maximum that an exponential reads, at once or through one more tensor.
  bool is_peak_of_softmax(size_t statistic) const {
    const auto is_power = [&](size_t place) {
      bool found = false;
      for_each_node(tensors_[place].definition->value, [&](Expr e) { found |= e.op() == Op::Exp; });
      return found;
    };
    return tensors_[statistic].definition->reducer == Reducer::Maximum &&
           std::ranges::any_of(readers_[statistic], [&](size_t reader) {
             return is_power(reader) || std::ranges::any_of(readers_[reader], is_power);
           });
  }

  /// `first` and its readers, as far as they fit. They may branch, as `x * sigmoid(x)` does, but
  /// end where their branches have met.
  Members grown(size_t first, const std::function<bool(size_t, const Members&)>& fits) const {
    Members members = {first};
    std::set<size_t> waiting = readers_[first];
    size_t closed = 1;
    while (!waiting.empty() && tensors_[members.back()].role == Role::Let &&
           members.size() < most_members_) {
      const size_t next = waiting.extract(waiting.begin()).value();
      if (tails_[next] || !fits(next, members)) break;
      members.push_back(next);
      if (waiting.empty()) closed = members.size();
      waiting.insert(readers_[next].begin(), readers_[next].end());
    }
    members.resize(closed);
    return members;
  }

  /// The tail of the one group that reads a let, if it has room. Otherwise `place` itself.
  size_t sole_reader(size_t place) const {
    std::set<size_t> tails;
    for (const size_t reader : readers_[place]) tails.insert(*tails_[reader]);
    const bool fits = tensors_[place].role == Role::Let && tails.size() == 1 &&
                      groups_.at(*tails.begin()).size() < most_members_ &&
                      operand_counts_.at(*tails.begin()) + operands_of(tensors_[place]).size() <=
                          max_task_operands;
    return fits ? *tails.begin() : place;
  }

  const std::vector<Tensor>& tensors_;
  size_t most_members_;
  std::vector<std::set<size_t>> readers_;
  std::vector<std::optional<size_t>> tails_;
  FusedGroups groups_;
  std::map<size_t, size_t> operand_counts_;  ///< By tail.
};

/// Large consts whose readers sum over different dimensions of them, as an embedding and the
/// product that it is tied to do. Each reader would pack a copy of its own.
std::set<TensorName> tied_weights(const Workload& model) {
  constexpr int64_t large = 65536;
  std::map<TensorName, std::set<std::vector<bool>>> ways;
  std::set<TensorName> tied;
  for (const Tensor& tensor : model.tensors) {
    if (tensor.role == Role::Const && element_count(tensor.shape) >= large) ways[tensor.name];
    for (const Expr load :
         tensor.definition ? loads_in(tensor.definition->value) : std::vector<Expr>()) {
      const auto seen = ways.find(load.tensor());
      if (seen == ways.end()) continue;
      std::vector<bool> summed;
      for (const Expr index : load.operands()) {
        summed.push_back(
            std::ranges::any_of(tensor.definition->reduction_axes,
                                [&](const Axis& axis) { return contains(index, axis.var); }));
      }
      if (seen->second.insert(summed); seen->second.size() > 1) tied.insert(load.tensor());
    }
  }
  return tied;
}

std::string main_name(const Workload& model, const Members& members) {
  const auto anchor = std::ranges::find_if(
      members, [&](size_t member) { return is_anchor(model.tensors[member]); });
  return model.tensors[anchor == members.end() ? members.back() : *anchor].name.str();
}

}  // namespace

Partition partition(const Workload& model, const PartitionOptions& options) {
  Partition result;
  std::map<std::string, size_t> tasks_by_text;
  std::set<TensorName> unpacked = tied_weights(model);
  for (const Tensor& tensor : model.tensors) {
    if (!options.packs_weights) unpacked.insert(tensor.name);
  }
  const Grouping grouping(model, options.fuses ? max_task_tensors : 1);
  const FusedGroups groups =
      options.fuses && options.cache_bytes > 0
          ? chained(model, grouping.readers(), grouping.groups(), options.cache_bytes)
          : grouping.groups();
  for (const auto& [tail, group] : groups) {
    const Members members(group.begin(), group.end());
    Excerpt task = excerpt(model, members, unpacked);
    const auto [known, is_new] = tasks_by_text.emplace(task.text, result.tasks.size());
    if (is_new) result.tasks.push_back({main_name(model, members), task_workload(task)});
    result.calls.push_back({known->second, std::move(task.arguments)});
  }
  return result;
}

Partition single_task(const std::string& name, const Workload& workload) {
  TaskArguments arguments;
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.role != Role::Let) arguments.emplace(tensor.name.str(), tensor.name);
  }
  return {.tasks = {{name, workload}}, .calls = {{0, std::move(arguments)}}};
}

}  // namespace tilesmith
