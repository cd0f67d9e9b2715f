// One direction of `BiLSTM` in `models/layers/lstm.py`.
#pragma once

#include "group.hpp"

namespace KERNEL {

class Lstm {
public:
    // The columns are the gates write, forget, read and candidate, each padded. The first three
    // are halved, since sigmoid(x) = (1 + tanh(x / 2)) / 2.
    Lstm(Dense on_inputs, Dense on_state)
        : on_inputs_(std::move(on_inputs)), on_state_(std::move(on_state)) {
        const int gates = 4 * padded(size());
        require(on_inputs_.outputs() == gates && on_state_.outputs() == gates,
                "an LSTM's gates do not fit its size");
    }

    int inputs() const { return on_inputs_.inputs(); }
    int size() const { return on_state_.inputs(); }

    // Adds each word's output to its half of the row of `hidden`.
    void run(const Group& group, const Rounded& inputs, bool is_backward,
             Matrix<float>& hidden) const {
        const int num_sentences = int(group.lengths.size()), num_steps = group.num_steps();
        // The inputs of several steps are multiplied at once, so that few sentences fill a tile
        // too.
        const int steps_ahead = std::max(1, ROWS_AHEAD / num_sentences);
        Matrix<float> gates(steps_ahead * num_sentences, on_state_.outputs());
        Matrix<float> memory(num_sentences, size()), outputs(num_sentences, size());
        Rounded state(num_sentences, size());
        Span ahead{};
        for (int done = 0; done < num_steps; ++done) {
            const int step = is_backward ? num_steps - 1 - done : done;
            if (done % steps_ahead == 0) {
                ahead = is_backward ? group.rows(std::max(step + 1 - steps_ahead, 0), step + 1)
                                    : group.rows(step, std::min(step + steps_ahead, num_steps));
                on_inputs_.apply(inputs, ahead, gates);
            }
            const auto [first, count] = group.rows(step, step + 1);
            if (done > 0) on_state_.add(state, {0, count}, gates, first - ahead.first);
            for (int row = 0; row < count; ++row) {
                cell(gates[first - ahead.first + row], memory[row], outputs[row]);
            }
            for (int row = 0; row < count; ++row) {
                state.set(row, outputs[row]);
                float* half = hidden[first + row] + (is_backward ? size() : 0);
                std::transform(half, half + size(), outputs[row], half, std::plus<>());
            }
        }
    }

private:
    static constexpr int ROWS_AHEAD = 12;

    // Short loops let the processor overlap their divisions.
    void cell(float* gates, float* memory, float* output) const {
        const int width = padded(size());
        fill(gates, 4 * width, [=](int at) { return tanh(load(gates + at)); });
        const auto gate = [=](int number, int at) { return load(gates + number * width + at); };
        fill(memory, width, [=](int at) {
            const Floats write = 1.0F + gate(0, at), forget = 1.0F + gate(1, at);
            return 0.5F * (forget * load(memory + at) + write * gate(3, at));
        });
        fill(output, width,
             [=](int at) { return (0.5F + 0.5F * gate(2, at)) * tanh(load(memory + at)); });
    }

    Dense on_inputs_, on_state_;
};

}  // namespace KERNEL
