#include "onnx/external_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "runtime/raw_array.h"
#include "support/error.h"

namespace tilesmith {
namespace {

namespace fs = std::filesystem;

int64_t number_of(const ExternalData& entries, const std::string& key, int64_t fallback) {
  const auto entry = entries.find(key);
  if (entry == entries.end()) return fallback;
  const std::string& text = entry->second;
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < 0) {
    throw InputError(fmt::format("the external data's {} {:?} is not a size", key, text));
  }
  return number;
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

fs::path locate(const fs::path& model, const std::string& location) {
  const auto refuse = [&](std::string_view why) {
    return InputError(fmt::format("the external data {:?} {}", location, why));
  };
  constexpr std::string_view outside = "is outside the model's folder";
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.empty() || location.contains('\0')) throw refuse("is not a file name");
  if (relative.is_absolute() || *relative.begin() == "..") throw refuse(outside);

  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(model, error).parent_path(), error);
  fs::path file = fs::canonical(folder / relative, error);
  if (error) throw refuse("cannot be read: " + error.message());
  // In a download cache, the model and its data are both links into one other folder.
  if (!is_inside(file, folder) && !is_inside(file, fs::canonical(model, error).parent_path())) {
    throw refuse(outside);
  }
  if (!fs::is_regular_file(file, error)) throw refuse("is not a plain file");
  return file;
}

}  // namespace

Array read_external_data(const std::string& model_path, const ExternalData& entries, Type type,
                         const Shape& shape) {
  const int64_t size = byte_count(type, shape);
  if (!entries.contains("location")) throw InputError("the external data has no location");
  const std::string& location = entries.at("location");
  const int64_t offset = number_of(entries, "offset", 0);
  if (const int64_t length = number_of(entries, "length", size); length != size) {
    throw InputError(
        fmt::format("the external data's length is {}, but the tensor has {} bytes", length, size));
  }

  std::ifstream file(locate(model_path, location), std::ios::binary | std::ios::ate);
  const int64_t available = file.tellg();
  const auto unreadable = [&] {
    return InputError(fmt::format("the external data {:?} cannot be read", location));
  };
  if (!file) throw unreadable();
  if (size > available - offset) {
    throw InputError(fmt::format(
        "the external data {:?} is short: it has {} bytes, and {} are needed from {} on", location,
        available, size, offset));
  }
  // Straight into place: one tensor may be most of a model.
  const Array values(type, shape);
  char* const bytes = reinterpret_cast<char*>(values.bytes().data());
  if (!file.seekg(offset) || !file.read(bytes, size)) throw unreadable();
  return type == Type::Bool ? array_from_bytes(type, shape, {bytes, bytes + size}) : values;
}

}  // namespace tilesmith
