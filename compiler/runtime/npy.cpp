#include "runtime/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

#include "runtime/raw_array.h"
#include "support/error.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
/// The format has no room for a writer's name, but every reader takes blanks. NumPy puts one here.
constexpr std::string_view own_ending = "),       }";

/// In the order of `data_types`.
constexpr std::array<std::string_view, data_types.size()> type_codes = {
    "b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "V2", "f4", "f8"};

struct Header {
  Type type;
  bool big_endian;
  bool fortran_order;
  Shape shape;
};

/// Reads `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`, its keys in any order.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    std::optional<std::string_view> code;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    require(accept("{"));
    while (!accept("}")) {
      const std::string_view key = quoted();
      require(accept(":"));
      if (key == "descr") {
        if (accept("[")) throw InputError("arrays of records are not supported");
        code = quoted();
      } else if (key == "fortran_order") {
        fortran_order = accept("True");
        require(*fortran_order || accept("False"));
      } else {
        require(key == "shape");
        shape = tuple();
      }
      accept(",");
    }
    require(code && fortran_order && shape);
    return {type_of(*code), code->starts_with('>'), *fortran_order, *shape};
  }

 private:
  static void require(bool holds) {
    if (!holds) throw InputError("the header is damaged");
  }

  static Type type_of(std::string_view code) {
    const size_t start = code.find_first_of("<>|=") == 0 ? 1 : 0;
    const auto* found = std::ranges::find(type_codes, code.substr(start));
    if (found == type_codes.end()) {
      throw InputError(fmt::format("the element type {:?} is not supported", code));
    }
    return data_types[found - type_codes.begin()];
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view quoted() {
    const char quote = accept("'") ? '\'' : '"';
    require(quote == '\'' || accept("\""));
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    require(text.size() < rest_.size());
    rest_.remove_prefix(text.size() + 1);
    return text;
  }

  Shape tuple() {
    Shape shape;
    require(accept("("));
    while (!accept(")")) {
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      require(error == std::errc());
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // From Python 2.
      accept(",");
    }
    return shape;
  }

  std::string_view rest_;
};

/// The width of the field that holds the header's length.
size_t length_bytes(int version) {
  return version == 1 ? 2 : 4;
}

std::string_view take(std::string_view& contents, size_t count) {
  if (contents.size() < count) throw InputError("the file ends within its header");
  const std::string_view taken = contents.substr(0, count);
  contents.remove_prefix(count);
  return taken;
}

void swap_bytes(const Array& array) {
  const size_t width = size_of(array.type());
  for (size_t start = 0; start < array.bytes().size(); start += width) {
    std::ranges::reverse(array.bytes().subspan(start, width));
  }
}

/// `stored` has the right shape, but its first axis varies fastest.
Array from_fortran_order(const Array& stored) {
  const Shape& shape = stored.shape();
  const size_t width = size_of(stored.type());
  Array array(stored.type(), shape);
  for (int64_t from = 0; from < stored.size(); ++from) {
    int64_t rest = from;
    int64_t to = 0;
    for (const int64_t extent : shape) {
      to = (to * extent) + (rest % extent);
      rest /= extent;
    }
    std::memcpy(&array.bytes()[to * width], &stored.bytes()[from * width], width);
  }
  return array;
}

}  // namespace

Array decode_npy(std::string_view contents) {
  if (!contents.starts_with(magic)) throw InputError("this is not an .npy file");
  const int version = static_cast<unsigned char>(take(contents, magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3) {
    throw InputError(fmt::format("version {} of the .npy format is not supported", version));
  }
  uint32_t length = 0;
  const std::string_view field = take(contents, length_bytes(version));
  std::memcpy(&length, field.data(), field.size());
  const Header header = HeaderParser(take(contents, length)).parse();

  Array array = array_from_bytes(header.type, header.shape, contents);
  if (header.big_endian) swap_bytes(array);
  return header.fortran_order ? from_fortran_order(array) : array;
}

std::string encode_npy(const Array& array) {
  constexpr size_t alignment = 64;
  std::string header = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}{}",
      size_of(array.type()) == 1 ? '|' : '<', type_codes.at(static_cast<size_t>(array.type())),
      fmt::join(array.shape(), ", "), array.shape().size() == 1 ? "," : "", own_ending);
  const int version = header.size() + alignment > UINT16_MAX ? 2 : 1;
  const size_t prefix = magic.size() + 2 + length_bytes(version);
  header.append(alignment - 1 - ((prefix + header.size()) % alignment), ' ');
  header += '\n';

  std::string contents(magic);
  contents += {static_cast<char>(version), '\0'};
  const size_t length = header.size();
  contents.append(reinterpret_cast<const char*>(&length), length_bytes(version));
  contents += header;
  contents.append(reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size());
  return contents;
}

bool is_own_npy(const std::filesystem::path& file) {
  const std::string opening = opening_of(file);
  // The header's length may hold any bytes, and then comes one line.
  return opening.starts_with(magic) &&
         opening.find(own_ending) < opening.find('\n', magic.size() + 6);
}

Array read_npy(const std::string& path) {
  const std::string contents = read_file(path);
  return reading({.name = path}, [&] { return decode_npy(contents); });
}

}  // namespace tilesmith
