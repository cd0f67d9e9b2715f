// The contextual encoder: `EncoderNetwork` of `models/encoder.py`.
#pragma once

#include <optional>

#include "embedding.hpp"
#include "heads.hpp"
#include "lstm.hpp"

namespace KERNEL {

// The table of pretrained vectors, and the map through which the encoder reads it.
struct WordVectors {
    Embedding table;
    Dense projection;
};

class Encoder {
public:
    using BiLstm = std::pair<Lstm, Lstm>;

    // With `vectors`, a word's last feature is a row of their table.
    Encoder(Embedding embedding, std::optional<WordVectors> vectors, std::vector<BiLstm> layers,
            Heads heads, Dense projection)
        : embedding_(std::move(embedding)),
          vectors_(std::move(vectors)),
          layers_(std::move(layers)),
          heads_(std::move(heads)),
          projection_(std::move(projection)) {
        int width = embedding_.size();
        bool fits = !vectors_ || (vectors_->projection.inputs() == vectors_->table.size() &&
                                  vectors_->projection.outputs() == width);
        for (const auto& [forward, backward] : layers_) {
            fits &= forward.inputs() == width && backward.inputs() == width;
            fits &= forward.size() == backward.size();
            width = 2 * forward.size();
        }
        fits &= heads_.inputs() == width && projection_.inputs() == width;
        require(fits, "the encoder's layers do not fit each other");
    }

    int num_columns() const { return heads_.num_columns(); }
    int outputs() const { return projection_.outputs() + 1; }

    // Writes `classes` [words, columns] and `vectors` [words, outputs]. The last column of both is
    // the set of likely tags.
    void run(View<const int> features, const std::vector<int>& lengths, View<const int> fixed,
             View<int> classes, View<float> vectors) const {
        check(features, fixed);
        for (const Group& group : groups_of(lengths, features.rows)) {
            const Rounded hidden = encode(group, features);
            heads_.run(group, hidden, fixed.data, classes);
            Matrix<float> projected(group.num_rows(), projection_.outputs());
            projection_.apply(hidden, {0, group.num_rows()}, projected);
            for (int row = 0; row < group.num_rows(); ++row) {
                const int word = group.words[row];
                float* last = std::copy_n(projected[row], projected.columns(), vectors[word]);
                *last = float(classes[word][num_columns() - 1]);
            }
        }
    }

private:
    static constexpr int WORDS_AHEAD = 4;

    void check(View<const int> features, View<const int> fixed) const {
        const int own = features.columns - int(vectors_.has_value());
        embedding_.check(features, 0, own);
        if (vectors_) vectors_->table.check(features, own, own + 1);
        require(fixed.rows == features.rows, "the fixed tags do not fit the words");
        const auto is_known = [&](int tag) { return NO_TAG <= tag && tag < heads_.num_tags(); };
        require(std::all_of(fixed[0], fixed[fixed.rows], is_known), "a tag is out of range");
    }

    Matrix<float> embed(const Group& group, View<const int> features) const {
        const int num_rows = group.num_rows(), own = features.columns - int(vectors_.has_value());
        Matrix<float> hidden(num_rows, embedding_.size());
        for (int row = 0; row < num_rows; ++row) {
            const int* later = features[group.words[std::min(row + WORDS_AHEAD, num_rows - 1)]];
            embedding_.prefetch(later, own);
            if (vectors_) vectors_->table.prefetch(later + own, 1);
            embedding_.sum(features[group.words[row]], own, hidden[row]);
        }
        if (vectors_) {
            Matrix<float> vector(1, vectors_->table.size());
            Rounded rounded(num_rows, vector.columns());
            for (int row = 0; row < num_rows; ++row) {
                vectors_->table.sum(features[group.words[row]] + own, 1, vector[0]);
                rounded.set(row, vector[0]);
            }
            vectors_->projection.add(rounded, {0, num_rows}, hidden);
        }
        return hidden;
    }

    static Rounded normalized(const Matrix<float>& hidden) {
        Rounded rounded(hidden.rows(), hidden.columns());
        for (int row = 0; row < hidden.rows(); ++row) rounded.set_normalized(row, hidden[row]);
        return rounded;
    }

    Rounded encode(const Group& group, View<const int> features) const {
        Matrix<float> hidden = embed(group, features);
        for (const auto& [forward, backward] : layers_) {
            const Rounded inputs = normalized(hidden);
            // A layer is residual only if it keeps the width.
            if (const int width = 2 * forward.size(); width != hidden.columns()) {
                hidden = Matrix<float>(hidden.rows(), width);
            }
            forward.run(group, inputs, false, hidden);
            backward.run(group, inputs, true, hidden);
        }
        return normalized(hidden);
    }

    Embedding embedding_;
    std::optional<WordVectors> vectors_;
    std::vector<BiLstm> layers_;
    Heads heads_;
    Dense projection_;
};

}  // namespace KERNEL
