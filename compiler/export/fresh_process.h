// Runs an exported library where nothing of the compiler is loaded, as its users will.
#pragma once

#include <expected>
#include <string>

#include "ir/array.h"

namespace tilesmith {

/// The outputs of the library's second run, so that one run spoiling the next shows too. If the
/// process fails or dies, what it said instead. Throws MissingDependency if the machine cannot run
/// the library, or if `tilesmith-loader` is not in the `bin` beside this program's folder.
std::expected<Arrays, std::string> run_in_fresh_process(const std::string& library,
                                                        const Arrays& inputs, int threads);

}  // namespace tilesmith
