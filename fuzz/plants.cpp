#include "fuzz/plants.h"

#include "arith/rules/rules.h"
#include "fuzz/plants/catalog.h"
#include "graph/passes.h"
#include "onnx/import.h"

namespace tilesmith::fuzz {
namespace {

void open_door(Plant& plant, const PlantedFault& fault, FalseRule rule) {
  plant.arith.rules = plant.rules().with(std::string(fault.name) + std::string(rule.text));
}

void open_door(Plant& plant, const PlantedFault& fault, WaivedCheck /*check*/) {
  plant.waived_checks.emplace(fault.name);
}

void open_door(Plant& plant, const PlantedFault& /*fault*/, KernelCorruption corruption) {
  plant.after_pass = [corruption, others = plant.after_pass](std::string_view pass,
                                                             Kernel& kernel) {
    if (others) others(pass, kernel);
    if (pass == corruption.pass) corruption.corrupt(kernel.body);
  };
}

void open_door(Plant& plant, const PlantedFault& /*fault*/, GraphCorruption corruption) {
  plant.after_graph_pass = [corruption, others = plant.after_graph_pass](const GraphPass& pass,
                                                                         Workload& model) {
    if (others) others(pass, model);
    if (pass.name != corruption.pass) return;
    for (Tensor& tensor : model.tensors) {
      if (tensor.definition) corruption.corrupt(tensor, model);
    }
  };
}

void open_door(Plant& plant, const PlantedFault& /*fault*/, GuardCorruption corruption) {
  plant.after_guard = [corruption, others = plant.after_guard](Workload& guard) {
    if (others) others(guard);
    corruption.corrupt(guard.tensors.back());
  };
}

void open_door(Plant& plant, const PlantedFault& /*fault*/, Misreading misreading) {
  plant.import = [misreading, others = plant.import](OnnxModel onnx, const ImportOptions& options) {
    for (OnnxNode& node : onnx.nodes) {
      if (misreading.of_node != nullptr) misreading.of_node(node, onnx);
    }
    Model model = others(onnx, options);
    if (misreading.of_model != nullptr) misreading.of_model(model);
    return model;
  };
}

void open_door(Plant& plant, const PlantedFault& /*fault*/, Misprint misprint) {
  plant.after_printing = [misprint, others = plant.after_printing](std::string& text) {
    if (others) others(text);
    misprint.corrupt(text);
  };
}

}  // namespace

const RuleSet& Plant::rules() const {
  return arith.rules ? *arith.rules : RuleSet::shipped();
}

Plant find_plant(std::string_view names) {
  Plant plant{.name = std::string(names)};
  for (const PlantedFault* fault : planted_faults_named(names))
    std::visit([&](auto door) { open_door(plant, *fault, door); }, fault->door);
  return plant;
}

}  // namespace tilesmith::fuzz
