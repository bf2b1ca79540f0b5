#include "support/json.h"

#include <gtest/gtest.h>

#include "support/error.h"

namespace tilesmith {
namespace {

TEST(Json, ReadsBackWhatItPrints) {
  const Json written = Json::object_t{{"z", Json::array_t{1.5, -2, UINT64_MAX, true, Json()}},
                                      {"a", std::string("\"\n\0\xff", 4)}};
  EXPECT_TRUE(print_json(written).starts_with(R"({"z":[1.5,-2,18446744073709551615,true,null])"));
  const Json read = parse_json(print_json(written));
  EXPECT_EQ(print_json(read["z"]), print_json(written["z"]));
  EXPECT_EQ(read.at("a").get<std::string>(), std::string("\"\n\0\xef\xbf\xbd", 6));
}

TEST(Json, RejectsWhatIsNotAsExpected) {
  EXPECT_THROW(parse_json("{\"a\": "), InputError);
  EXPECT_THROW(parse_json(std::string(1000, '[') + std::string(1000, ']')), InputError);
  EXPECT_THROW(parse_json("{}").at("a"), InputError);
  const Json empty = parse_json("{}");
  EXPECT_THROW(empty["a"], InputError);
  EXPECT_THROW(parse_json("[]").get<int64_t>(), InputError);
}

}  // namespace
}  // namespace tilesmith
