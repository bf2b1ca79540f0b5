#include "export/fresh_process.h"

#include <filesystem>

#include "runtime/packed_arrays.h"
#include "support/error.h"
#include "support/files/installation.h"
#include "support/files/reading.h"
#include "support/files/scratch_folder.h"
#include "support/process/run_program.h"

namespace tilesmith {

std::expected<Arrays, std::string> run_in_fresh_process(const std::string& library,
                                                        const Arrays& inputs, int threads) {
  const std::string loader = companion_program("tilesmith-loader");
  const ScratchFolder folder;
  folder.write("inputs", pack_arrays(inputs));
  const std::array command = {loader, library, std::to_string(threads), folder / ""};
  const std::optional<Finished> finished = run_program(command);
  if (!finished)
    throw MissingDependency(loader + " cannot be started. Install or build all of Tilesmith");
  if (std::filesystem::exists(folder / "missing"))
    throw MissingDependency(read_file(folder / "missing"));
  if (std::filesystem::exists(folder / "refused")) throw InputError(read_file(folder / "refused"));
  if (!finished->succeeded) {
    return std::unexpected(finished->output.empty() ? "the process died" : finished->output);
  }
  return unpack_arrays(read_file(folder / "outputs"));
}

}  // namespace tilesmith
