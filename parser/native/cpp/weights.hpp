// A product's right factor: a column of weights in 8 bits.
#pragma once

#include <numeric>

#include "rounded.hpp"

namespace KERNEL {

// The bytes hold only the weights' differences from their mean, and add up to zero. So a constant
// in a row's bytes cancels, and row . column = mean * total + step * scale * (bytes . bytes).
struct Column {
    float total, scale;
    std::vector<std::int8_t> bytes;

    float at(int place) const { return total / float(bytes.size()) + scale * float(bytes[place]); }
};

// Returns the finest scale under which no kernel overflows. AVX2 adds the products at places 0, 1,
// 4 and 5 of every eight in 16 bits, and likewise the other four. A row's bytes are never
// negative, so only the weights of one sign can pile up.
inline double finest_scale(const std::vector<double>& weights) {
    constexpr int MAX_SUM = INT16_MAX / MAX_BYTE - 3;  // rounding adds less than 1 to each of four
    double largest = 0, largest_sum = 0;
    for (std::size_t eight = 0; eight < weights.size(); eight += 8) {
        for (const std::size_t first : {eight, eight + 2}) {
            double sum = 0, sum_of_sizes = 0;
            for (const std::size_t place : {first, first + 1, first + 4, first + 5}) {
                const double weight = place < weights.size() ? weights[place] : 0;
                sum += weight;
                sum_of_sizes += std::abs(weight);
                largest = std::max(largest, std::abs(weight));
            }
            largest_sum = std::max(largest_sum, (sum_of_sizes + std::abs(sum)) / 2);
        }
    }
    return std::max(largest / (INT8_MAX - 1), largest_sum / MAX_SUM);
}

// Rounds every weight down, and then those with the largest remainders up until the sum is zero.
inline Column round_column(std::vector<double> weights) {
    const int size = int(weights.size());
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    require(std::isfinite(float(total)), "a weight is not a finite number");
    for (double& weight : weights) weight -= total / size;
    const double scale = finest_scale(weights) + 1e-9 * std::abs(total) + 1e-30;
    Column column{float(total), float(scale), std::vector<std::int8_t>(size)};
    std::vector<std::pair<double, int>> ranked(size);
    int lacking = 0;
    for (int place = 0; place < size; ++place) {
        const double steps = weights[place] / scale, whole = std::floor(steps);
        column.bytes[place] = std::int8_t(whole);
        ranked[place] = {whole - steps, place};
        lacking -= int(whole);
    }
    const auto end = ranked.begin() + std::clamp(lacking, 0, size);
    std::nth_element(ranked.begin(), end, ranked.end());
    std::for_each(ranked.begin(), end, [&](const auto& pair) { ++column.bytes[pair.second]; });
    return column;
}

}  // namespace KERNEL
