#include "tune/search/cost_model.h"

#include <xgboost/c_api.h>

#include <algorithm>
#include <cmath>

#include "support/error.h"

namespace tilesmith::tune {
namespace {

constexpr int rounds = 60;
/// Beyond this many, only the latest are trained on, so that a long night does not slow down.
constexpr size_t most_samples = 8192;

constexpr std::array<std::array<const char*, 2>, 9> parameters = {{
    {"objective", "reg:squarederror"},
    {"tree_method", "exact"},
    {"max_depth", "6"},
    {"eta", "0.12"},
    {"min_child_weight", "0.5"},
    {"lambda", "0.5"},
    {"base_score", "0.3"},
    // More would start OpenMP's threads, which a fork does not survive.
    {"nthread", "1"},
    {"verbosity", "0"},
}};

void require(int status) {
  if (status != 0) internal_error(std::string("XGBoost failed: ") + XGBGetLastError());
}

std::shared_ptr<void> matrix_of(std::span<const Features> rows) {
  std::vector<float> cells;
  for (const Features& row : rows) cells.insert(cells.end(), row.begin(), row.end());
  std::ranges::replace_if(cells, [](float cell) { return std::isinf(cell); }, NAN);
  DMatrixHandle matrix = nullptr;
  require(XGDMatrixCreateFromMat_omp(cells.data(), rows.size(), rows[0].size(), NAN, &matrix, 1));
  return {matrix, XGDMatrixFree};
}

}  // namespace

void CostModel::add(size_t task, Features features, std::optional<double> ms) {
  samples_.push_back({task, std::move(features), ms});
  if (ms) best_ms_[task] = std::min(best_ms_.try_emplace(task, *ms).first->second, *ms);
}

void CostModel::train() {
  std::vector<Features> rows;
  std::vector<float> speeds;
  std::vector<float> weights;
  for (const auto& [task, features, ms] :
       std::span(samples_).last(std::min(samples_.size(), most_samples))) {
    rows.push_back(features);
    speeds.push_back(ms ? static_cast<float>(best_ms_[task] / *ms) : 0);
    // Only the order of the fast ones decides what is measured.
    weights.push_back(0.3F + speeds.back());
  }
  const std::shared_ptr<void> matrix = matrix_of(rows);
  DMatrixHandle data = matrix.get();
  require(XGDMatrixSetFloatInfo(data, "label", speeds.data(), speeds.size()));
  require(XGDMatrixSetFloatInfo(data, "weight", weights.data(), weights.size()));
  BoosterHandle booster = nullptr;
  require(XGBoosterCreate(&data, 1, &booster));
  booster_.reset(booster, XGBoosterFree);
  for (const auto& [name, value] : parameters) require(XGBoosterSetParam(booster, name, value));
  for (int round = 0; round < rounds; ++round)
    require(XGBoosterUpdateOneIter(booster, round, data));
  trained_on_ = samples_.size();
}

std::vector<float> CostModel::predict(std::span<const Features> candidates) {
  if (samples_.empty() || candidates.empty()) return std::vector<float>(candidates.size());
  if (samples_.size() > trained_on_ + (std::min(trained_on_, most_samples) / 24)) train();
  bst_ulong count = 0;
  const float* speeds = nullptr;
  require(XGBoosterPredict(booster_.get(), matrix_of(candidates).get(), 0, 0, 0, &count, &speeds));
  return {speeds, speeds + count};
}

}  // namespace tilesmith::tune
