// The weights of the parser's network: `ParserNetwork` of `models/parser_network.py`.
#pragma once

#include "dense.hpp"

namespace KERNEL {

// How many positions the network reads. Descendants are counted for one item.
struct Positions {
    int stack, buffer, descendants, labels;

    int num_tokens() const { return stack + buffer + 2 * descendants; }
};

// A hidden layer's depth from 0, and the structured weights over it.
using PhiPart = std::pair<int, Dense>;

// The first layer is a sum of one padded row for each position. `tokens` makes a word's rows.
// `specials` has those of NO_WORD and ROOT, and `labels` those of each label, with the bias.
struct Network {
    Positions positions;
    Dense tokens;
    Matrix<float> specials, labels;
    std::vector<Dense> layers;  // the further hidden layers, and the softmax
    std::vector<PhiPart> structured;

    int num_actions() const { return layers.back().outputs(); }

    void check() const {
        const auto [stack, buffer, descendants, label_count] = positions;
        require(0 < stack && stack <= 4 && 0 < buffer && buffer <= 4 && 0 <= descendants &&
                    descendants <= 6 && 0 < label_count && label_count <= 6 && !layers.empty(),
                "the network reads too few or too many positions");
        const int width = padded(layers[0].inputs());
        bool fits = tokens.outputs() == positions.num_tokens() * width;
        fits &= specials.rows() == 2 && specials.columns() == tokens.outputs();
        fits &= labels.rows() > 0 && labels.columns() == 2 * label_count * width;
        for (std::size_t depth = 1; depth < layers.size(); ++depth) {
            fits &= layers[depth].inputs() == layers[depth - 1].outputs();
        }
        for (const auto& [depth, layer] : structured) {
            fits = fits && std::size_t(depth) < layers.size() &&
                   layer.inputs() == layers[depth].inputs() && layer.outputs() == num_actions();
        }
        require(fits, "the network's layers do not fit each other");
    }
};

}  // namespace KERNEL
