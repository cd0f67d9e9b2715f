// Passes NumPy's arrays to the engine, and its results back.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>

#include "arrays.hpp"

namespace KERNEL {

namespace nb = nanobind;

// nanobind converts an array of another type or order, and rejects one of another rank.
template <class T, int RANK = 2>
using Array = nb::ndarray<const T, nb::ndim<RANK>, nb::c_contig, nb::device::cpu>;

// An array of rank 1 becomes one column.
template <class Input>
View<const typename Input::Scalar> view(const Input& array) {
    constexpr std::size_t MAX_SIZE = 1 << 28;
    const std::size_t rows = array.shape(0), columns = array.ndim() == 1 ? 1 : array.shape(1);
    require(rows < MAX_SIZE && columns < MAX_SIZE, "an array is too large");
    return {array.data(), int(rows), int(columns)};
}

template <class T>
std::vector<T> copied(const Array<T, 1>& array) {
    return {array.data(), array.data() + view(array).rows};
}

// Zeros that the engine fills in, and NumPy then owns.
template <class T>
class Result {
public:
    Result(int rows, int columns)
        : values_(std::make_unique<std::vector<T>>(std::size_t(rows) * columns)),
          view_{values_->data(), rows, columns} {}

    View<T> view() const { return view_; }

    nb::ndarray<nb::numpy, T> release() {
        const nb::capsule owner(values_.release(), [](void* values) noexcept {
            delete static_cast<std::vector<T>*>(values);
        });
        return {view_.data, {std::size_t(view_.rows), std::size_t(view_.columns)}, owner};
    }

private:
    std::unique_ptr<std::vector<T>> values_;
    View<T> view_;
};

// Lets other Python threads run meanwhile. Nothing changes a network once it is built.
template <class Work>
void without_lock(Work work) {
    const nb::gil_scoped_release released;
    work();
}

}  // namespace KERNEL
