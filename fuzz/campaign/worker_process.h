// Starting the libFuzzer program as a worker.
#pragma once

#include "fuzz/campaign/worker.h"

namespace tilesmith::fuzz {

/// Throws MissingDependency if there is no such program.
void require_fuzzer(const std::filesystem::path& fuzzer);

/// The folders of its outbox exist. `backlog` is what a worker that died left on its board.
std::unique_ptr<Child> start_worker(const std::filesystem::path& fuzzer, WorkerOptions options,
                                    uint64_t seed, std::string_view backlog = {});

/// Throws MissingDependency if the worker died of what is no fault of a case.
void require_sound(const Child& worker);

/// The exit status of a worker whose own files or options failed it, as on a full disk.
inline constexpr int worker_gave_up = 3;

}  // namespace tilesmith::fuzz
