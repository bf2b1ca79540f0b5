#include "fuzz/counters.h"

#include <gtest/gtest.h>

namespace tilesmith::fuzz {
namespace {

TEST(Counters, GroupsByPrefix) {
  Counters counters;
  counters.count("rule/a", 2);
  counters.count("rule/b");
  counters.count("rules");
  EXPECT_EQ(counters.group("rule"), (std::map<std::string, int64_t>{{"a", 2}, {"b", 1}}));
  EXPECT_EQ(counters["absent"], 0);
}

TEST(Counters, MedianKeepsTwoDigits) {
  Counters counters;
  for (const int64_t value : {3, 1299, 70000}) counters.observe("size", value);
  EXPECT_EQ(median(counters.histograms["size"]), 1200);
  EXPECT_EQ(median({}), 0);
}

TEST(Counters, AddUpAcrossProcesses) {
  Counters counters;
  counters.count("two words\nand a line", 5);
  counters.observe("size", 4);
  for (const char* example : {"dddd", "a", "ccc", "b\nb"}) counters.show("shown", example);
  counters.add(counters_from(parse_json(print_json(to_json(counters)))));
  EXPECT_EQ(counters["two words\nand a line"], 10);
  EXPECT_EQ(counters.histograms["size"], (Histogram{{4, 2}}));
  EXPECT_EQ(counters.examples["shown"], (std::vector<std::string>{"a", "ccc", "b\nb"}));
}

}  // namespace
}  // namespace tilesmith::fuzz
