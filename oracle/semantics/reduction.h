// Reductions whose results hold for every order and grouping of their terms.
#pragma once

#include <algorithm>
#include <climits>

#include "ir/workload.h"
#include "oracle/semantics/enclosure.h"

namespace tilesmith::oracle {

class FloatSum {
 public:
  /// It is kept in `accumulator`, and no term passes through more than `depth` additions.
  FloatSum(Type type, Type accumulator, int64_t depth = INT64_MAX)
      : type_(type), accumulator_(accumulator), depth_(depth) {}

  void add(const Enclosure& given);
  Enclosure result() const;

 private:
  static constexpr int off_grid = INT_MIN;

  double additions() const {
    return static_cast<double>(std::clamp<int64_t>(count_ - 1, 0, depth_));
  }
  Enclosure finite_result() const;

  Type type_;
  Type accumulator_;
  int64_t depth_;
  double positive_ = 0;  ///< No partial sum is above this, but for rounding,
  double negative_ = 0;  ///< or below minus this.
  int64_t count_ = 0;    ///< The terms that may be other than zero.
  /// Each is known exactly, and is a multiple of two to this power; or else `off_grid`.
  int grid_ = INT16_MAX;
  double low_ = 0;
  double high_ = 0;
  double greatest_low_ = 0;
  double least_high_ = 0;
  bool may_be_nan_ = false;
  bool on_edge_ = false;
  /// The sum of the terms that are certainly NaN or infinite.
  double certain_ = 0;
  bool may_be_above_all_ = false;
  bool may_be_below_all_ = false;
};

class FloatProduct {
 public:
  FloatProduct(Type type, Type accumulator) : type_(type), accumulator_(accumulator) {}

  void add(const Enclosure& term);
  Enclosure result() const;

 private:
  Type type_;
  Type accumulator_;
  Enclosure exact_ = Enclosure::of(1);
  double count_ = 0;
  double growth_ = 1;     ///< No finite partial product is larger than this, but for rounding,
  double shrinkage_ = 1;  ///< and none but zero is smaller than this.
  double odd_part_ = 1;   ///< Of the significands; infinite if some term is not known exactly.
  bool has_zero_ = false;
  bool has_infinity_ = false;
  bool on_edge_ = false;
};

/// `maximum` and `minimum`.
class FloatExtreme {
 public:
  FloatExtreme(Reducer reducer, Type type);

  void add(const Enclosure& term) { result_ = enclose(op_, type_, result_, term); }
  Enclosure result() const { return result_; }

 private:
  Op op_;
  Type type_;
  Enclosure result_;
};

/// `argmax` and `argmin`. The index is decided only if it wins whichever floats are picked.
class FloatSearch {
 public:
  FloatSearch(Reducer reducer, Type type) : negate_(reducer == Reducer::ArgMin), type_(type) {}

  void add(const Enclosure& term);
  Integer result() const;

 private:
  bool negate_;
  Type type_;
  int64_t count_ = 0;
  int64_t best_ = 0;
  double best_low_ = -infinity;
  double highest_ = -infinity;
  bool contested_ = false;
  bool may_be_nan_ = false;
  std::optional<Integer> first_nan_;
};

/// Any reduction of integers or bools.
class IntegerReduction {
 public:
  IntegerReduction(Reducer reducer, Type type);

  void add(Integer term);
  Integer result() const;
  Op op() const { return op_; }

 private:
  Reducer reducer_;
  Type type_;
  Op op_;
  Integer total_;
  int64_t count_ = 0;
  int64_t last_change_ = 0;
};

}  // namespace tilesmith::oracle
