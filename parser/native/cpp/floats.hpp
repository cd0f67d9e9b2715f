// Float arithmetic, written once for vectors of any width.
//
// Every kernel does the same operations in the same order, and none is fused or approximated by
// the processor. So the results are the same everywhere.
#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include KERNEL_HEADER
#include "arrays.hpp"

namespace KERNEL {

constexpr float INFINITE = std::numeric_limits<float>::infinity();
// Adding this leaves the nearest whole number in a float's lowest bits.
constexpr float ROUNDER = 0x1.8p23F;

inline Floats splat(float value) { return value - Floats{}; }

// Rows are aligned, and every place at which a vector starts is a multiple of LANES.
inline Floats load(const float* values) { return *reinterpret_cast<const Floats*>(values); }
inline void store(float* values, Floats vector) { *reinterpret_cast<Floats*>(values) = vector; }

template <int DISTANCE, int... LANE>
Floats swap_lanes(Floats values, std::integer_sequence<int, LANE...> /*lanes*/) {
    return Floats{values[LANE ^ DISTANCE]...};
}

template <int HALF = LANES / 2, class Combine>
float fold_lanes(Floats values, Combine combine) {
    values = combine(values, swap_lanes<HALF>(values, std::make_integer_sequence<int, LANES>{}));
    if constexpr (HALF == 1) {
        return values[0];
    } else {
        return fold_lanes<HALF / 2>(values, combine);
    }
}

// Combines `term(place)` over a padded row: block by block, and then the halves of a block.
template <class Term, class Combine>
[[gnu::always_inline]] inline float reduce(int size, Term term, Combine combine) {
    constexpr int PARTS = BLOCK / LANES;
    Floats parts[PARTS];
    for (int part = 0; part < PARTS; ++part) parts[part] = term(part * LANES);
    for (int place = BLOCK; place < size; place += BLOCK) {
        for (int part = 0; part < PARTS; ++part) {
            parts[part] = combine(parts[part], term(place + part * LANES));
        }
    }
    for (int half = PARTS / 2; half > 0; half /= 2) {
        for (int part = 0; part < half; ++part) {
            parts[part] = combine(parts[part], parts[part + half]);
        }
    }
    return fold_lanes(parts[0], combine);
}

template <class Term>
float sum(int size, Term term) {
    return reduce(size, term, std::plus<>());
}

struct Min {
    Floats operator()(Floats a, Floats b) const { return min(a, b); }
};
struct Max {
    Floats operator()(Floats a, Floats b) const { return max(a, b); }
};

inline float lowest(const float* values, int size) {
    return reduce(size, [=](int place) { return load(values + place); }, Min());
}

inline float highest(const float* values, int size) {
    return reduce(size, [=](int place) { return load(values + place); }, Max());
}

// Returns the first place of `best`, or 0 if it is missing, as NaN always is. Common classes
// come first, so the loop is short.
inline int place_of(float best, const float* values, int count) {
    Floats lanes{};
    for (int lane = 0; lane < LANES; ++lane) lanes[lane] = float(lane);
    for (int first = 0; first < count; first += 2 * BLOCK) {
        const auto place = [=](int at) {
            return load(values + first + at) == best ? lanes + float(first + at) : splat(INFINITE);
        };
        const float found = reduce(std::min(count - first, 2 * BLOCK), place, Min());
        if (found < float(count)) return int(found);
    }
    return 0;
}

// Returns the first of the highest. The padding must be -inf.
inline int argmax(const float* values, int count) {
    return place_of(highest(values, count), values, count);
}

// Sets a padded row to `term(place)`.
template <class Term>
void fill(float* values, int size, Term term) {
    for (int place = 0; place < padded(size); place += LANES) store(values + place, term(place));
}

// Sets a padded row to `term(row, place)` combined over some rows, a few blocks at a time.
template <int WIDTH = 3 * BLOCK, class Term, class Combine = std::plus<>>
void combine_rows(int count, int size, float* out, Term term, Combine combine = {}, int first = 0) {
    for (; first + WIDTH <= padded(size); first += WIDTH) {
        Floats parts[WIDTH / LANES];
        for (int at = 0; at < WIDTH; at += LANES) parts[at / LANES] = term(0, first + at);
        for (int row = 1; row < count; ++row) {
            for (int at = 0; at < WIDTH; at += LANES) {
                parts[at / LANES] = combine(parts[at / LANES], term(row, first + at));
            }
        }
        for (int at = 0; at < WIDTH; at += LANES) store(out + first + at, parts[at / LANES]);
    }
    if constexpr (WIDTH > BLOCK)
        combine_rows<WIDTH - BLOCK>(count, size, out, term, combine, first);
}

inline void relu(float* values, int size) {
    fill(values, size, [=](int place) { return max(load(values + place), Floats{}); });
}

// A rational function that was fitted to tanh. It is off by less than 0.0001.
inline Floats tanh(Floats x) {
    x = min(max(x, splat(-4.83865F)), splat(4.83865F));
    const Floats square = x * x;
    const Floats above = x * (77.42303F + square * (7.947834F + square * 0.0528378F));
    return above / (77.43368F + square * (33.72664F + square));
}

// For x <= 0. The relative error is under 0.00001, until the result is negligible.
inline Floats exp(Floats x) {
    const Floats power = max(x, splat(-80.0F)) * 1.442695F;
    const Floats whole = power + ROUNDER, rest = power - (whole - ROUNDER);
    const Floats tail = 0.2402235F + rest * (0.05592198F + rest * 0.009666369F);
    const Ints exponent = (Ints(whole) + 127) & 0xFF;
    return (1.0F + rest * (0.693121F + rest * tail)) * Floats(exponent << 23);
}

// The padding must be -inf.
inline float log_sum_exp(const float* values, int size) {
    const float peak = highest(values, size);
    const float total = sum(size, [=](int place) { return exp(load(values + place) - peak); });
    return peak + float(std::log(double(total)));
}

}  // namespace KERNEL
