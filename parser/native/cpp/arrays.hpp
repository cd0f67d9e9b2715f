// Two-dimensional arrays: the caller's, and the engine's own.
#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <vector>

namespace KERNEL {

// Rows are padded to whole blocks. A block is one vector of the widest kernel.
constexpr int BLOCK = 16;

constexpr int padded(int size) { return (size + BLOCK - 1) / BLOCK * BLOCK; }

// Python sees a ValueError.
inline void require(bool holds, const char* cause) {
    if (!holds) throw std::invalid_argument(cause);
}

// Rows that lie end to end in the caller's memory.
template <class T>
struct View {
    T* data = nullptr;
    int rows = 0, columns = 0;

    T* operator[](int row) const { return data + std::ptrdiff_t(row) * columns; }
};

// Aligned rows. Whoever writes whole vectors must leave zeros in the padding.
template <class T>
class Matrix {
public:
    Matrix(int rows, int columns)
        : rows_(rows), columns_(columns), stride_(padded(columns)), blocks_(num_blocks()) {}

    explicit Matrix(View<const T> values) : Matrix(values.rows, values.columns) {
        for (int row = 0; row < rows_; ++row) std::copy_n(values[row], columns_, (*this)[row]);
    }

    // Never shrinks, so that a loop can reuse the memory.
    void reserve(int rows) {
        rows_ = std::max(rows_, rows);
        blocks_.resize(num_blocks());
    }

    int rows() const { return rows_; }
    int columns() const { return columns_; }
    int stride() const { return stride_; }
    T* operator[](int row) { return reinterpret_cast<T*>(blocks_.data()) + start(row); }
    const T* operator[](int row) const {
        return reinterpret_cast<const T*>(blocks_.data()) + start(row);
    }

private:
    struct alignas(BLOCK * sizeof(T)) Block {
        T values[BLOCK];
    };

    std::size_t start(int row) const { return std::size_t(row) * stride_; }
    std::size_t num_blocks() const { return start(rows_) / BLOCK; }

    int rows_, columns_, stride_;
    std::vector<Block> blocks_;
};

// Returns where each sentence begins when all words lie end to end.
inline std::vector<int> offsets_of(const std::vector<int>& lengths, int num_words) {
    std::vector<int> offsets;
    int total = 0;
    for (const int length : lengths) {
        require(0 < length && length <= num_words - total, "the lengths do not fit the words");
        offsets.push_back(total);
        total += length;
    }
    require(total == num_words, "the lengths do not fit the words");
    return offsets;
}

}  // namespace KERNEL
