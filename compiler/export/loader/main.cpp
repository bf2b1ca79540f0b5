// tilesmith-loader LIBRARY THREADS FOLDER: the other end of export/fresh_process.h. It reads
// FOLDER/inputs and writes FOLDER/outputs; or FOLDER/missing with what the machine lacks, or
// FOLDER/refused with what is wrong with the inputs.

#include <cstdio>

#include "runtime/api/exported_model.h"
#include "runtime/packed_arrays.h"
#include "support/error.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith {
namespace {

void run_twice(const std::string& library, int threads, const std::string& folder) try {
  ExportedContext context(ExportedModel(library), threads);
  const Arrays inputs = unpack_arrays(read_file(folder + "/inputs"));
  try {
    context.run(inputs);
  } catch (const InputError& error) {
    return write_file(folder + "/refused", error.what());
  }
  write_file(folder + "/outputs", pack_arrays(context.run(inputs)));
} catch (const MissingDependency& error) {
  write_file(folder + "/missing", error.what());
}

}  // namespace
}  // namespace tilesmith

int main(int argc, char** argv) try {
  if (argc != 4) throw tilesmith::InputError("this program is for Tilesmith's checks to start\n");
  tilesmith::run_twice(argv[1], std::stoi(argv[2]), argv[3]);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
