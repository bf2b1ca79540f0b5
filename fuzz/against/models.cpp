// ONNX models in another runtime.

#include <fmt/ranges.h>

#include "fuzz/against/open_rounding.h"
#include "fuzz/against/trial.h"
#include "fuzz/against/wire.h"
#include "fuzz/graph/generate.h"
#include "onnx/import.h"
#include "oracle/check/models/imported_model.h"
#include "support/text/encoding.h"
#include "support/text/hex.h"

namespace tilesmith::fuzz {
namespace {

/// That of ONNX's own tests: a runtime may compute an operator by any formula.
constexpr Tolerance onnx_tolerance = {.absolute = 1e-7, .relative = 1e-3};

Arrays inputs_of(const OnnxModel& onnx, Arrays given) {
  std::erase_if(given, [&](const auto& input) {
    return std::ranges::count(onnx.inputs, input.first, &OnnxInput::name) == 0;
  });
  return given;
}

/// One model on one set of inputs.
class ModelTrial {
 public:
  ModelTrial(OnnxModel onnx, const Arrays& inputs)
      : onnx_(std::move(onnx)),
        inputs_(inputs_of(onnx_, inputs)),
        path_(oracle::path_of(import_model(onnx_, {.inputs = inputs_}), inputs_,
                              16 * CheckOptions().iteration_limit, foreign)) {}

  bool is_too_large() const { return path_.end == oracle::ModelPath::End::TooLong; }
  std::optional<std::string> undefined_for(const Peer& peer) const {
    if (path_.end != oracle::ModelPath::End::Reached) return "a size or a jump is not certain";
    if (leaves_a_range()) return "an index is out of range";
    return undefined_in(path_.model.workload, path_.values, peer);
  }

  Json::object_t request_for(const std::string& variant) const {
    const std::string file = encode_onnx(onnx_);
    return {{"request", "model"},
            {"variant", variant},
            {"hex", in_hex(std::as_bytes(std::span(file)))},
            {"inputs", on_wire(inputs_)}};
  }

  /// `must_run` makes a refusal a discrepancy too. `open` says what else is allowed.
  std::optional<Discrepancy> discrepancy(const Reply& reply, bool must_run,
                                         const std::optional<OpenRounding>& open = {},
                                         Tolerance tolerance = onnx_tolerance) const {
    if (reply.outcome != Reply::Outcome::Done) {
      const bool is_wrong =
          reply.failed() || (must_run && reply.outcome == Reply::Outcome::Refused);
      return is_wrong ? std::optional(discrepancy_in(reply)) : std::nullopt;
    }
    if (open) tolerance.absolute += open->slack;
    const oracle::Answers answers(path_.model.workload, path_.values, INT64_MAX, {}, foreign);
    for (const Port& port : path_.model.outputs) {
      const auto name = [](const oracle::Answers::Output& output) { return output.tensor->name; };
      const auto& output = *std::ranges::find(answers.outputs(), port.tensor, name);
      if (auto wrong = discrepancy_in(reply, port.name, output, tolerance)) return wrong;
    }
    return std::nullopt;
  }

  /// Up to the first node whose own results are wrong in that way, or have a wrong shape.
  std::optional<ModelTrial> first_wrong(const std::string& variant, const std::string& kind,
                                        bool must_run, Context& context) const {
    for (size_t count = 1; count <= onnx_.nodes.size(); ++count) {
      auto shorter = up_to(count);
      if (!shorter) continue;
      const Reply reply = ask(context, shorter->request_for(variant));
      const auto wrong = shorter->discrepancy(reply, must_run);
      if (wrong && (wrong->kind == kind || wrong->kind == "wrong-shape")) return shorter;
    }
    return std::nullopt;
  }

  /// Whether a node before the last is right only by ONNX's tolerance. The reference's bounds do
  /// not carry such an error on, and a later node may magnify it.
  bool strays_earlier(const std::string& variant, Context& context) const {
    for (size_t count = 1; count < onnx_.nodes.size(); ++count) {
      const auto shorter = up_to(count);
      if (!shorter) continue;
      const Reply reply = ask(context, shorter->request_for(variant));
      const auto off = shorter->discrepancy(reply, false, std::nullopt, Tolerance{});
      if (off && off->kind == "wrong-value") return true;
    }
    return false;
  }

  std::string last_operator() const { return printable(onnx_.nodes.back().op); }
  std::optional<OpenRounding> last_rounding(bool is_optimized) const {
    return open_rounding(onnx_, inputs_, is_optimized);
  }

 private:
  bool leaves_a_range() const {
    if (path_.model.index_checks.empty()) return false;
    const oracle::Answers answers(path_.model.workload, path_.values, INT64_MAX, {}, foreign);
    return std::ranges::any_of(path_.model.index_checks, [&](const IndexCheck& check) {
      return !check.range.holds(std::get<oracle::Integer>(answers.at(check.farthest, 0)).value);
    });
  }

  /// The first nodes, with the results of the last of them as outputs. A sequence can be none.
  std::optional<ModelTrial> up_to(size_t count) const {
    if (onnx_.nodes[count - 1].op == "SplitToSequence") return std::nullopt;
    OnnxModel start = onnx_;
    start.nodes.resize(count);
    start.outputs = start.nodes.back().outputs;
    std::erase(start.outputs, "");
    ModelTrial trial(without_unread_tensors(std::move(start)), inputs_);
    if (trial.path_.end != oracle::ModelPath::End::Reached) return std::nullopt;
    return trial;
  }

  OnnxModel onnx_;
  Arrays inputs_;
  oracle::ModelPath path_;
};

Comparison blame(const ModelTrial& whole, const std::string& variant, Discrepancy wrong,
                 bool is_optimized, Context& context) {
  const auto shorter = whole.first_wrong(variant, wrong.kind, is_optimized, context);
  const Json::object_t request = (shorter ? *shorter : whole).request_for(variant);
  if (shorter) {
    const auto open = shorter->last_rounding(is_optimized);
    const auto left = shorter->discrepancy(ask(context, request), is_optimized, open);
    if (open && !left) return not_compared(context, "undefined there", open->name);
    wrong = left.value_or(wrong);
    if (wrong.kind == "wrong-value" && shorter->strays_earlier(variant, context))
      return not_compared(context, "undefined there", "an earlier node used ONNX's tolerance");
  }
  const std::string op = shorter ? shorter->last_operator() : "graph";
  return failed(context, wrong, is_optimized ? fmt::format("{}:{}", variant, op) : op, request);
}

Comparison run(const ModelTrial& trial, const Peer& peer, Context& context) {
  for (const std::string& variant : peer.variants) {
    // What runs in the plainest way must run in the others.
    const bool must_run = variant != peer.variants.front();
    const Reply reply = ask(context, trial.request_for(variant));
    if (const auto wrong = trial.discrepancy(reply, must_run))
      return blame(trial, variant, *wrong, must_run, context);
    if (reply.outcome != Reply::Outcome::Done) return not_compared(context, reply);
  }
  return compared(context, fmt::format("{}", fmt::join(peer.variants, ", ")));
}

}  // namespace

Comparison compare_model(const OnnxModel& onnx, std::span<const DataSet> sets, Context& context) {
  const Peer peer = adapter_for(context, "model").peer();
  std::optional<std::string> hazard;
  Trials trials;
  for (const DataSet& set : sets) {
    const ModelTrial trial(onnx, set.inputs);
    if (trial.is_too_large())
      return not_compared(context, "too large", "the reference cannot compute every element");
    hazard = trial.undefined_for(peer);
    if (hazard) continue;
    trials.add(set.name, run(trial, peer, context));
    if (trials.has_failed() || !context.exhaustive) break;
  }
  return trials.is_empty() ? not_compared(context, "undefined there", hazard.value())
                           : trials.summary();
}

}  // namespace tilesmith::fuzz
