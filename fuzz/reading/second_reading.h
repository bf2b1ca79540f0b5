// A second reading of ONNX. The reference computes what was imported, and so cannot tell whether
// that is what the file means. ONNX's own evaluator in f64 and ONNX Runtime can.
//
// The model is compiled with the result of every node as an output. Each node then goes to the two
// readers alone, with the very operands that Tilesmith's code saw. So no error carries over from
// one node to the next, a comparison or a floor has one right answer, and the node at fault is
// known. The vote and the rule for accuracy are in adapters/onnxruntime/.
#pragma once

#include <span>

#include "fuzz/target.h"
#include "oracle/check/models/test_folder.h"
#include "oracle/check/verdict.h"

namespace tilesmith::fuzz {

inline constexpr std::string_view second_reading = "second reading of ONNX";

/// Whether its Python environment is there. It is made when it is first used.
bool has_second_reading();
inline constexpr std::string_view how_to_get_second_reading =
    "`tilesmith doctor --install` gets ONNX's evaluator and ONNX Runtime from PyPI";
/// Starts the readers, unless the context has them. Throws MissingDependency.
Adapter& readers_of(Context& context);

/// A finding is blamed on `import`, or on `readers` where those two differ in a way that is not
/// settled. The verdict is undecided if neither could read some node. Throws InputError and
/// MissingDependency.
Verdict read_again(const OnnxModel& onnx, std::span<const DataSet> sets, Context& context);

}  // namespace tilesmith::fuzz
