// ONNX models in another runtime.

#include <fmt/ranges.h>

#include "fuzz/against/trial.h"
#include "fuzz/against/wire.h"
#include "fuzz/graph/generate.h"
#include "oracle/check_model.h"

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
        model_(import_model(onnx_, {.inputs = inputs_})),
        values_(oracle::given_values(model_, inputs_)) {}

  bool is_too_large() const {
    return oracle::iteration_count(model_.workload) > 16 * CheckOptions().iteration_limit;
  }
  std::optional<std::string> undefined_for(const Peer& peer) const {
    return undefined_in(model_.workload, values_, peer);
  }

  Json::Object request_for(const std::string& variant) const {
    const std::string file = encode_onnx(onnx_);
    return {{"request", "model"},
            {"variant", variant},
            {"hex", in_hex(std::as_bytes(std::span(file)))},
            {"inputs", on_wire(inputs_)}};
  }

  /// `must_run` makes a refusal a discrepancy too.
  std::optional<Discrepancy> discrepancy(const Reply& reply, bool must_run) const {
    if (reply.outcome != Reply::Outcome::Done) {
      const bool is_wrong =
          reply.failed() || (must_run && reply.outcome == Reply::Outcome::Refused);
      return is_wrong ? std::optional(discrepancy_in(reply)) : std::nullopt;
    }
    const oracle::Answers answers(model_.workload, values_, INT64_MAX, {}, foreign);
    for (const Port& port : model_.outputs) {
      const auto name = [](const oracle::Answers::Output& output) { return output.tensor->name; };
      const auto output = std::ranges::find(answers.outputs(), port.tensor, name);
      if (auto wrong = discrepancy_in(reply, port.name, *output, onnx_tolerance)) return wrong;
    }
    return std::nullopt;
  }

  /// The operator of the first node whose own results show a discrepancy of that kind.
  std::string culprit(const std::string& variant, const std::string& kind, bool must_run,
                      Context& context) const {
    for (size_t count = 1; count <= onnx_.nodes.size(); ++count) {
      if (onnx_.nodes[count - 1].op == "SplitToSequence") continue;  // It can be no output.
      OnnxModel start = onnx_;
      start.nodes.resize(count);
      start.outputs = start.nodes.back().outputs;
      std::erase(start.outputs, "");
      const ModelTrial shorter(without_unread_tensors(std::move(start)), inputs_);
      const auto wrong = shorter.discrepancy(ask(context, shorter.request_for(variant)), must_run);
      if (wrong && wrong->kind == kind) return printable(onnx_.nodes[count - 1].op);
    }
    return "graph";
  }

 private:
  OnnxModel onnx_;
  Arrays inputs_;
  Model model_;
  Arrays values_;
};

Comparison run(const ModelTrial& trial, const Peer& peer, Context& context) {
  for (const std::string& variant : peer.variants) {
    // What runs in the plainest way must run in the others.
    const bool must_run = variant != peer.variants.front();
    const Json::Object request = trial.request_for(variant);
    const Reply reply = ask(context, request);
    if (const auto wrong = trial.discrepancy(reply, must_run)) {
      const std::string op = trial.culprit(variant, wrong->kind, must_run, context);
      return failed(context, *wrong, must_run ? fmt::format("{}:{}", variant, op) : op, request);
    }
    if (reply.outcome != Reply::Outcome::Done) return not_compared(context, reply);
  }
  return compared(context, fmt::format("{}", fmt::join(peer.variants, ", ")));
}

}  // namespace

Comparison compare_model(const OnnxModel& onnx, std::span<const DataSet> sets, Context& context) {
  const Peer peer = adapter_for(context, "model").peer();
  std::optional<std::string> hazard;
  for (const DataSet& set : sets) {
    const ModelTrial trial(onnx, set.inputs);
    if (trial.is_too_large())
      return not_compared(context, "too large", "the reference cannot compute every element");
    hazard = trial.undefined_for(peer);
    if (!hazard) return run(trial, peer, context);
  }
  return not_compared(context, "undefined there", hazard.value());
}

}  // namespace tilesmith::fuzz
