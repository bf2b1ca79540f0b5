#include "cli/command.h"

namespace tilesmith::cli {

std::vector<Command> commands() {
  // clang-format off
  return {
      check_command(),
      verify_command(),
      simplify_command(),
      prove_command(),
      run_command(),
      show_command(),
      compile_command(),
      bench_command(),
      tune_command(),
      recover_command(),
      fuzz_command(),
      reduce_command(),
      replay_command(),
      triage_command(),
      corpus_command(),
      merge_command(),
      report_command(),
      gpu_bundle_command(),
      doctor_command(),
      completions_command(),
  };
  // clang-format on
}

}  // namespace tilesmith::cli
