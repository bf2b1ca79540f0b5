// How much memory there is.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tilesmith {

/// In bytes, as `ulimit -v` sets it.
std::optional<int64_t> address_space_limit();

/// The machine's, or less under a control group's limit or `ulimit -v`.
int64_t usable_memory();

/// Throws MissingDependency unless `bytes` fit that. Linux would grant them piece by piece, and
/// kill the process when it came to use them.
void require_memory(double bytes, std::string_view for_what);

/// `wanted`, or less under `ulimit -v`: pages that are never touched cost nothing but addresses.
int64_t affordable_stack(int64_t wanted);
/// Gives that much to each thread that is started from now on.
void set_stack_of_new_threads(int64_t wanted);

}  // namespace tilesmith
