// Fields that ONNX added after the release whose messages this is built with. Protobuf keeps such
// a field under its number, as bytes.
#pragma once

#include <google/protobuf/unknown_field_set.h>

#include <string>
#include <vector>

namespace tilesmith {

inline constexpr int node_overload_field = 8;
inline constexpr int function_defaults_field = 11;
inline constexpr int function_overload_field = 13;

/// The values of a field of strings or of messages, whether or not `Message` knows it.
template <class Message>
std::vector<std::string> field_of(const Message& message, int number) {
  using google::protobuf::UnknownField;
  google::protobuf::UnknownFieldSet reread;
  const bool is_known = Message::descriptor()->FindFieldByNumber(number) != nullptr;
  if (is_known) reread.ParseFromString(message.SerializeAsString());
  const auto& fields = is_known ? reread : message.unknown_fields();
  std::vector<std::string> values;
  for (int place = 0; place < fields.field_count(); ++place) {
    const UnknownField& field = fields.field(place);
    if (field.number() == number && field.type() == UnknownField::TYPE_LENGTH_DELIMITED)
      values.emplace_back(field.length_delimited());
  }
  return values;
}

}  // namespace tilesmith
