// The faults that can be planted. A new one is a row in the file of its area.
#pragma once

#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/model.h"
#include "ir/kernel.h"
#include "onnx/file.h"
#include "support/json.h"

namespace tilesmith::fuzz {

struct FalseRule {
  std::string_view text;  ///< All that follows its name, which is the fault's.
};

/// The one with the fault's name.
struct WaivedCheck {};

struct KernelCorruption {
  std::string_view pass;
  void (*corrupt)(Block& body);
};

struct GraphCorruption {
  std::string_view pass;
  void (*corrupt)(Tensor& defined, const Workload& model);
};

struct GuardCorruption {
  void (*corrupt)(Tensor& flag);
};

struct Misprint {
  void (*corrupt)(std::string& gpu_code);
};

/// It changes what the importer reads, or what that makes. The reference then agrees with the code.
struct Misreading {
  void (*of_node)(OnnxNode& node, OnnxModel& onnx) = nullptr;
  void (*of_model)(Model& imported) = nullptr;
};

struct PlantedFault {
  enum class Area : uint8_t {
    Arithmetic,
    Primitives,
    Lowering,
    Gpu,
    Graph,
    Import,
    LongSums,
    Forms,
    Sizes,
    OpenSizes
  };
  /// Where it makes a result wrong.
  enum class Fires : uint8_t {
    Broadly,         ///< Wherever its one construct or step is used.
    AtBoundary,      ///< At a partial tile, an edge, a change of sign or a special value.
    WhereStepsMeet,  ///< Under two steps, or two operators, of which each is right alone.
  };

  std::string_view name;
  Fires fires;
  std::variant<FalseRule, WaivedCheck, KernelCorruption, GraphCorruption, GuardCorruption,
               Misreading, Misprint>
      door;
  /// The cases under regressions/ that guard against this kind of fault. They fail under it.
  std::vector<std::string_view> shown_by = {};
  Area area = Area::Arithmetic;

  /// The fuzz target that is made to find it.
  std::string_view target() const;
};

std::span<const PlantedFault> planted_faults();
/// `names` has commas between them, and may be empty. Throws InputError.
std::vector<const PlantedFault*> planted_faults_named(std::string_view names);

Json::object_t to_json(const PlantedFault& fault);

// Each is one file.
std::vector<PlantedFault> false_rules();
std::vector<PlantedFault> waived_checks();
std::vector<PlantedFault> lowering_faults();
std::vector<PlantedFault> gpu_faults();
std::vector<PlantedFault> graph_faults();
std::vector<PlantedFault> import_faults();
std::vector<PlantedFault> accuracy_faults();
std::vector<PlantedFault> size_faults();
std::vector<PlantedFault> open_faults();
std::vector<PlantedFault> loop_faults();

}  // namespace tilesmith::fuzz
