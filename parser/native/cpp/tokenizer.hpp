// The tokenizer's network: `BoundaryNetwork` of `models/sequence_labelers.py`.
#pragma once

#include "dense.hpp"
#include "embedding.hpp"

namespace KERNEL {

class Tokenizer {
public:
    // `layers` are the first one, a convolution for each dilation, and the output layer. A
    // convolution reads three padded rows: an atom's own, and those to its left and right.
    Tokenizer(Embedding embedding, std::vector<Dense> layers, std::vector<int> dilations)
        : embedding_(std::move(embedding)),
          layers_(std::move(layers)),
          dilations_(std::move(dilations)) {
        require(layers_.size() == dilations_.size() + 2, "the dilations do not fit the layers");
        bool fits = layers_[0].inputs() == embedding_.size() && layers_.back().inputs() == width();
        for (std::size_t depth = 0; depth < dilations_.size(); ++depth) {
            const Dense& layer = layers_[depth + 1];
            fits &= layer.inputs() == 3 * padded(width()) && layer.outputs() == width();
            fits &= 0 < dilations_[depth] && dilations_[depth] <= STRETCH;
        }
        require(fits, "the tokenizer's layers do not fit each other");
    }

    int num_classes() const { return layers_.back().outputs(); }

    // Writes `logits` [atoms, classes].
    void run(View<const int> features, View<const int> segments, View<float> logits) const {
        require(segments.rows == features.rows, "the segments do not fit the atoms");
        embedding_.check(features, 0, features.columns);
        // Stretches that fit the cache overlap by the network's reach.
        const int reach = std::accumulate(dilations_.begin(), dilations_.end(), 0);
        for (int first = 0; first < features.rows; first += STRETCH) {
            const int start = std::max(first - reach, 0),
                      count = std::min(STRETCH, features.rows - first);
            const int size = std::min(first + count + reach, features.rows) - start;
            const Matrix<float> hidden =
                encode({features[start], size, features.columns}, segments[start]);
            const auto read = [&](int atom, float* row) {
                std::copy_n(hidden[first - start + atom], width(), row);
            };
            by_chunks(layers_.back(), count, read, [&](int atom, const float* row) {
                std::copy_n(row, num_classes(), logits[first + atom]);
            });
        }
    }

private:
    static constexpr int CHUNK = 24, STRETCH = 480;

    Matrix<float> encode(View<const int> features, const int* segments) const {
        Matrix<float> hidden(features.rows, width()), next = hidden;
        const auto embed = [&](int atom, float* row) {
            embedding_.prefetch(features[std::min(atom + 4, features.rows - 1)], features.columns);
            embedding_.sum(features[atom], features.columns, row);
        };
        by_chunks(layers_[0], features.rows, embed, [&](int atom, const float* row) {
            fill(hidden[atom], width(), [=](int at) { return load(row + at); });
        });
        for (std::size_t depth = 0; depth < dilations_.size(); ++depth) {
            convolve(layers_[depth + 1], dilations_[depth], segments, hidden, next);
            std::swap(hidden, next);
        }
        return hidden;
    }

    int width() const { return layers_[0].outputs(); }

    // Applies a layer to what `read` puts in a row, and gives `write` the result.
    template <class Read, class Write>
    static void by_chunks(const Dense& layer, int num_atoms, Read read, Write write) {
        Matrix<float> input(1, layer.inputs()), outputs(CHUNK, layer.outputs());
        Rounded rounded(CHUNK, layer.inputs());
        for (int first = 0; first < num_atoms; first += CHUNK) {
            const int count = std::min(CHUNK, num_atoms - first);
            for (int row = 0; row < count; ++row) {
                read(first + row, input[0]);
                rounded.set(row, input[0]);
            }
            layer.apply(rounded, {0, count}, outputs);
            for (int row = 0; row < count; ++row) write(first + row, outputs[row]);
        }
    }

    static void convolve(const Dense& layer, int dilation, const int* segments,
                         const Matrix<float>& hidden, Matrix<float>& next) {
        const int size = hidden.stride();
        const auto read = [&](int atom, float* row) {
            for (const int other : {atom, atom - dilation, atom + dilation}) {
                const bool is_seen =
                    0 <= other && other < hidden.rows() && segments[other] == segments[atom];
                const float* values = hidden[is_seen ? other : atom];
                fill(row, size, [=](int at) { return is_seen ? load(values + at) : Floats{}; });
                row += size;
            }
        };
        by_chunks(layer, hidden.rows(), read, [&](int atom, const float* update) {
            const float* old = hidden[atom];
            fill(next[atom], size,
                 [=](int at) { return load(old + at) + max(load(update + at), Floats{}); });
        });
    }

    Embedding embedding_;
    std::vector<Dense> layers_;
    std::vector<int> dilations_;
};

}  // namespace KERNEL
