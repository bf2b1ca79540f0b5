#include "export/contents.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "export/header.h"
#include "support/files/scratch_folder.h"
#include "support/rounding.h"
#include "support/serialize.h"

namespace tilesmith {
namespace {

/// The weights come last, so that however large they are, code stays near all that it addresses
/// directly. They are mapped from the file, and so shared by all processes.
constexpr std::string_view layout =
    "SECTIONS { .weights : { KEEP(*(.weights)) } } INSERT AFTER .bss;\n";

constexpr std::string_view table = R"(
  .section .data.rel.ro, "aw"
  .balign 8
  .globl tilesmith_contents
  .hidden tilesmith_contents
tilesmith_contents:
  .quad manifest, {manifest_bytes}, weights, bodies
bodies:
  .quad {bodies}

  .section .rodata
manifest:
  .incbin {manifest}

  .section .weights, "a"
  .balign {line}
weights:
)";

/// The assembler holds a section in memory, and silently wraps its size at 4 GiB. So the weights go
/// through it in parts, which the linker joins in order.
constexpr int64_t part_bytes = int64_t{64} << 20;
constexpr std::string_view part = R"(
  .section .weights, "a"
  .incbin {}, {}, {}
)";

std::vector<Manifest::Extent> write_weights(std::span<const Array> constants, std::ostream& file) {
  std::vector<Manifest::Extent> extents;
  int64_t end = 0;
  for (const Array& values : constants) {
    const int64_t bytes = std::ssize(values.bytes());
    const std::string padding(round_up(bytes, cache_line) - bytes, '\0');
    file.write(reinterpret_cast<const char*>(values.bytes().data()), bytes) << padding;
    extents.push_back({end, bytes});
    end += bytes + std::ssize(padding);
  }
  return extents;
}

}  // namespace

std::vector<std::string> write_contents(Contents contents, const ScratchFolder& folder) {
  Manifest& manifest = contents.manifest;
  const std::string weights = folder.write("weights", [&](std::ostream& file) {
    manifest.constants = write_weights(manifest.plan.constants, file);
  });
  manifest.kernels = contents.kernels.size();
  const std::string bytes = serialize(manifest);

  std::vector<std::string> paths;
  std::vector<std::string> bodies;
  for (const auto& [symbol, object] : contents.kernels) {
    paths.push_back(folder.write(symbol + ".o", object));
    bodies.push_back(symbol);
  }
  const std::string contents_text =
      fmt::format(table, fmt::arg("manifest", c_string(folder.write("manifest", bytes))),
                  fmt::arg("manifest_bytes", bytes.size()),
                  fmt::arg("bodies", fmt::join(bodies, ", ")), fmt::arg("line", cache_line));
  paths.push_back(folder.write("contents.s", contents_text));
  const auto size = static_cast<int64_t>(std::filesystem::file_size(weights));
  for (int64_t start = 0; start < size; start += part_bytes) {
    paths.push_back(folder.write(
        fmt::format("weights-{}.s", start),
        fmt::format(part, c_string(weights), start, std::min(part_bytes, size - start))));
  }
  paths.push_back(folder.write("layout.ld", layout));
  return paths;
}

}  // namespace tilesmith
