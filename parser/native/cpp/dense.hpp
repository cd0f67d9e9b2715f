// A linear layer over rounded rows.
#pragma once

#include "product.hpp"

namespace KERNEL {

class Dense {
public:
    // `kernel` is [inputs, outputs]. With `is_fine`, a second product adds what rounding it lost.
    Dense(View<const float> kernel, const std::vector<float>& bias, bool is_fine)
        : inputs_(kernel.rows), bias_({bias.data(), 1, int(bias.size())}) {
        require(0 < inputs_ && inputs_ <= MAX_INPUTS && !bias.empty(), "a layer has a bad size");
        require(outputs() == kernel.columns, "a bias does not fit its layer");
        products_.resize(is_fine ? 2 : 1, Product(inputs_, outputs()));
        std::vector<float> weights(inputs_);
        for (int output = 0; output < outputs(); ++output) {
            for (int input = 0; input < inputs_; ++input) weights[input] = kernel[input][output];
            for (Product& product : products_) {
                const Column column = round_column({weights.begin(), weights.end()});
                product.set(output, column);
                for (int input = 0; input < inputs_; ++input) weights[input] -= column.at(input);
            }
        }
    }

    int inputs() const { return inputs_; }
    int outputs() const { return bias_.columns(); }

    // Sets the rows of `out`, from `first_out` on, to the product plus the bias.
    void apply(const Rounded& in, Span rows, Matrix<float>& out, int first_out = 0) const {
        multiply({in, bias_[0], 0, out[first_out], out.stride()}, rows);
    }

    // Adds the product to them, without the bias.
    void add(const Rounded& in, Span rows, Matrix<float>& out, int first_out = 0) const {
        multiply({in, out[first_out], out.stride(), out[first_out], out.stride()}, rows);
    }

private:
    static constexpr int MAX_INPUTS = 1 << 16;  // more could overflow a sum

    void multiply(Operands operands, Span rows) const {
        for (const Product& product : products_) {
            product.multiply(operands, rows);
            operands.base = operands.out;
            operands.base_stride = operands.out_stride;
        }
    }

    int inputs_;
    Matrix<float> bias_;
    std::vector<Product> products_;
};

}  // namespace KERNEL
