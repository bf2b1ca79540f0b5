#include "support/json.h"

#include <gtest/gtest.h>

#include "support/error.h"

namespace tilesmith {
namespace {

TEST(Json, ReadsBackWhatItPrints) {
  const Json written = Json::Object{{"z", Json::List{1.5, -2, UINT64_MAX, true, Json()}},
                                    {"a", std::string("\"\n\0\xff", 4)}};
  EXPECT_TRUE(to_string(written).starts_with(R"({"z":[1.5,-2,18446744073709551615,true,null])"));
  const Json read = parse_json(to_string(written));
  EXPECT_EQ(to_string(read["z"]), to_string(written["z"]));
  EXPECT_EQ(read["a"].text(), std::string("\"\n\0\xef\xbf\xbd", 6));
}

TEST(Json, RejectsWhatIsNotAsExpected) {
  EXPECT_THROW(parse_json("{\"a\": "), InputError);
  EXPECT_THROW(parse_json(std::string(1000, '[') + std::string(1000, ']')), InputError);
  EXPECT_THROW(parse_json("{}")["a"], InputError);
  EXPECT_THROW(parse_json("1.5").integer(), InputError);
}

}  // namespace
}  // namespace tilesmith
