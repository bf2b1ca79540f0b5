#include "oracle/check/models/model_judge.h"

#include <algorithm>

#include "oracle/check/compilation.h"
#include "support/text/encoding.h"

namespace tilesmith::oracle {
namespace {

/// The reference runs once on a model, and alone, so it can take on more than for a `.tile` file.
constexpr int64_t model_allowance = 8;

Integer farthest_in(const Answers& answers, const IndexCheck& check) {
  return std::get<Integer>(answers.at(check.farthest, 0));
}

}  // namespace

ModelJudge::ModelJudge(const Model& imported, const Model& reference, bool has_winograd,
                       const CheckOptions& options, Verdict& verdict)
    : imported_(imported),
      reference_(reference),
      has_winograd_(has_winograd),
      options_(options),
      verdict_(verdict) {}

void ModelJudge::judge(const DataSet& set, std::string_view oracle, const ModelResult& result,
                       Latitude latitude) {
  verdict_.iterations = iteration_count(reference_.workload);
  const bool is_large = verdict_.iterations / model_allowance > options_.iteration_limit;
  const Arrays values = given_values(reference_, set.inputs);
  std::optional<Answers> answers;
  if (!is_large && !has_winograd_) {
    latitude.adds_in_blocks = true;
    verdict_.finding = attempt("reference", options_, [&] {
      answers.emplace(reference_.workload, values, INT64_MAX, Shape(), latitude);
    });
    if (verdict_.finding) return;
    verdict_.ran("reference");
    verdict_.compared += answers->tally();
  }
  verdict_.ran(oracle);
  const Answers* known = answers ? &*answers : nullptr;
  if (!result) return judge_refusal(set, result.error(), known);
  if (answers) judge_outputs(set, *result, *answers);
  if (set.outputs && !verdict_.finding) compare_with(set, *result, known);

  const bool has_witness = set.outputs && set.origin == Origin::Runtime;
  const bool needs_one = set.is_balanced && (answers ? options_.insists && doubts() > 0
                                                     : is_large || options_.insists);
  if (verdict_.finding || has_witness || !needs_one) return;
  if (!unfused_) unfused_.emplace(imported_, optional_passes());
  compare_with({set.name, set.inputs, unfused_->run(set.inputs), Origin::Unfused}, *result, known);
}

void ModelJudge::judge_refusal(const DataSet& set, const std::string& message,
                               const Answers* answers) {
  const auto may_fail = [&](const IndexCheck& check) {
    const Integer farthest = farthest_in(*answers, check);
    return !farthest.decided || !check.range.holds(farthest.value);
  };
  const Fault fault = {Finding::Kind::WrongValue, "the run ended with an error: " + message};
  if (answers != nullptr && std::ranges::none_of(reference_.index_checks, may_fail))
    return report(fault, untraced);
  if (set.outputs && set.origin == Origin::Runtime)
    report(fault, answers != nullptr ? "import" : untraced);
}

void ModelJudge::judge_outputs(const DataSet& set, const Arrays& outputs, const Answers& answers) {
  for (const IndexCheck& check : reference_.index_checks) {
    const Integer farthest = farthest_in(answers, check);
    if (!farthest.decided || check.range.holds(farthest.value)) continue;
    return report({Finding::Kind::WrongValue,
                   "the run ended with no error, though " + check.range.complaint(farthest.value)},
                  untraced);
  }
  for (const auto& [name, tensor] : reference_.outputs) {
    const auto& output = *std::ranges::find(answers.outputs(), tensor,
                                            [](const auto& each) { return each.tensor->name; });
    if (const auto fault = Answers::compare(output, outputs.at(name)))
      return report(*fault, untraced);
    if (options_.insists && set.is_balanced) doubts_.add(name, output.clarity());
  }
}

void ModelJudge::compare_with(const DataSet& set, const Arrays& outputs, const Answers* answers) {
  verdict_.ran(set.origin == Origin::Unfused ? "unfused model" : "stored outputs");
  std::optional<Arrays> noise;
  for (const Port& port : reference_.outputs) {
    const Array& actual = outputs.at(port.name);
    Excuses excuses = {.noise = [&] {
      if (!noise_) noise_.emplace(imported_, has_winograd_);
      if (!noise) noise = noise_->measure(set.inputs);
      return noise->at(port.name);
    }};
    if (answers != nullptr) {
      excuses.range = [&](int64_t offset) { return answers->at(port.tensor, offset); };
    } else {
      (is_float(actual.type()) ? verdict_.compared.floats : verdict_.compared.integers) +=
          actual.size();
    }
    const auto [fault, clarity] = compare_with_stored(
        printable(port.name), actual, set.outputs->at(port.name), excuses, set.origin);
    if (set.origin != Origin::Reference) doubts_.add(port.name, clarity);
    // Where the reference has passed the code, only a runtime can say that more is wrong: the
    // import.
    if (fault && (answers == nullptr || set.origin != Origin::Unfused))
      return report(*fault, answers != nullptr ? "import" : untraced);
  }
}

void ModelJudge::report(const Fault& fault, std::string_view blame) {
  verdict_.finding = {.kind = fault.kind, .blame = std::string(blame), .message = fault.message};
}

Arrays given_values(const Model& model, const Arrays& inputs) {
  Arrays values;
  for (const Port& port : model.inputs) values.emplace(port.tensor.str(), inputs.at(port.name));
  for (const Tensor& tensor : model.workload.tensors) {
    if (tensor.values) values.emplace(tensor.name.str(), *tensor.values);
  }
  return values;
}

}  // namespace tilesmith::oracle
