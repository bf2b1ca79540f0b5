#include "cli/json.h"

#include <nlohmann/json.hpp>

#include "support/overloaded.h"

namespace tilesmith::cli {
namespace {

using Document = nlohmann::ordered_json;

Document document_of(const Json& json) {
  return match(
      json.value,
      [](const Json::List& list) {
        Document array = Document::array();
        for (const Json& element : list) array.push_back(document_of(element));
        return array;
      },
      [](const Json::Object& members) {
        Document object = Document::object();
        for (const auto& [key, value] : members) object[key] = document_of(value);
        return object;
      },
      [](const auto& scalar) { return Document(scalar); });
}

}  // namespace

std::string to_string(const Json& json) {
  return document_of(json).dump(-1, ' ', false, Document::error_handler_t::replace);
}

}  // namespace tilesmith::cli
