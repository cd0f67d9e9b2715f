// A shortcut for `word_features` in `features/spelling.py`, and for looking those features up. It
// knows no rule of Unicode: Python describes each character, and takes the words that have others.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace nb = nanobind;

namespace {

constexpr std::size_t NUM_FEATURES = 14, MAX_CHARACTERS = 64, MAX_SHAPE = 12, MAX_LENGTH = 12;
constexpr std::size_t NUM_CODES = 0x10000;
constexpr std::int32_t UNKNOWN_ID = 2, FIRST_ID = 3;
constexpr char32_t OF_VECTOR = 0x110000;  // no feature begins with this, since it is no character

using Text = std::u32string_view;
using Rows = nb::ndarray<std::int32_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

// A string is known by 64 bits of its hash, so that a look-up reads one place in memory.
struct Key {
    std::uint64_t bits = 1;

    Key operator+(char32_t character) const {
        const std::uint64_t product = (bits ^ character) * 0x9E3779B97F4A7C15;
        return {product ^ (product >> 32)};
    }

    Key operator+(Text text) const {
        Key key = *this;
        for (const char32_t character : text) key = key + character;
        return key;
    }
};

Text last(Text text, std::size_t count) {
    return text.substr(text.size() - std::min(count, text.size()));
}

std::array<Key, NUM_FEATURES + 1> keys_of(Text word, Text shape, bool is_capital) {
    const auto length = char32_t(std::min(word.size(), MAX_LENGTH));
    const Key none, tens = length < 10 ? none + U'L' : none + U'L' + U'1';
    return {
        none + U'w' + word,
        none + U'x' + shape,
        tens + char32_t(U'0' + length % 10) + shape.substr(0, 2),
        none + U'1' + word.substr(0, 1),
        none + U'2' + word.substr(0, 2),
        none + U'3' + word.substr(0, 3),
        none + U'4' + word.substr(0, 4),
        none + U'a' + last(word, 1),
        none + U'b' + last(word, 2),
        none + U'c' + last(word, 3),
        none + U'd' + last(word, 4),
        none + U'e' + last(word, 5),
        none + (is_capital ? U'C' : U'l') + last(word, 3),
        is_capital ? none + U'W' + shape.substr(0, 2) + word : none,
        none + OF_VECTOR + word,
    };
}

class WordIds {
public:
    WordIds(const nb::list& features, const nb::list& vector_words) : characters_(NUM_CODES) {
        std::size_t size = 1;
        while (2 * size <= 3 * (features.size() + vector_words.size())) size *= 2;
        slots_.resize(size);
        add(features, Key());
        add(vector_words, Key() + OF_VECTOR);
    }

    void describe(std::uint16_t code, std::uint16_t normal, std::uint16_t kind, bool is_capital) {
        characters_[code] = {normal, kind, is_capital};
    }

    // Fills a row for each form, and returns the places of those that it has left to Python.
    std::vector<std::size_t> fill(const nb::list& forms, const Rows& rows) const {
        if (rows.shape(0) != forms.size() || rows.shape(1) > NUM_FEATURES + 1) {
            throw nb::value_error("the rows do not fit the words");
        }
        std::vector<std::size_t> left;
        for (std::size_t place = 0; place < rows.shape(0); ++place) {
            std::int32_t* row = rows.data() + place * rows.shape(1);
            if (!fill_row(forms[place].ptr(), row, rows.shape(1))) left.push_back(place);
        }
        return left;
    }

private:
    struct Slot {
        std::uint64_t bits = 0;
        std::int32_t id = UNKNOWN_ID;
    };

    struct Character {
        char16_t normal = 0, kind = 0;  // 0 until it is described
        bool is_capital = false;
    };

    // Returns the slot that has the key, or else a free one.
    std::size_t find(Key key) const {
        std::size_t at = key.bits & (slots_.size() - 1);
        while (slots_[at].bits != key.bits && slots_[at].id != UNKNOWN_ID) {
            at = (at + 1) & (slots_.size() - 1);
        }
        return at;
    }

    void add(const nb::list& entries, Key start) {
        std::int32_t id = FIRST_ID;
        for (const nb::handle entry : entries) {
            if (!PyUnicode_Check(entry.ptr())) throw nb::type_error("an entry is no string");
            Key key = start;
            for (Py_ssize_t at = 0; at < PyUnicode_GET_LENGTH(entry.ptr()); ++at) {
                key = key + char32_t(PyUnicode_READ_CHAR(entry.ptr(), at));
            }
            slots_[find(key)] = {key.bits, id++};
        }
    }

    bool fill_row(PyObject* form, std::int32_t* row, std::size_t width) const {
        const auto length = PyUnicode_Check(form) ? std::size_t(PyUnicode_GET_LENGTH(form)) : 0;
        if (length == 0 || length > MAX_CHARACTERS) return false;
        std::array<char32_t, MAX_CHARACTERS> word{}, shape{};
        std::size_t size = 0;
        for (std::size_t at = 0; at < length; ++at) {
            const Py_UCS4 code = PyUnicode_READ_CHAR(form, Py_ssize_t(at));
            if (code >= NUM_CODES || characters_[code].kind == 0) return false;
            const char32_t kind = characters_[code].kind;
            word[at] = characters_[code].normal;
            if (size < 2 || shape[size - 1] != kind || shape[size - 2] != kind)
                shape[size++] = kind;
        }
        const bool is_capital = characters_[PyUnicode_READ_CHAR(form, 0)].is_capital;
        const auto keys =
            keys_of({word.data(), length}, {shape.data(), std::min(size, MAX_SHAPE)}, is_capital);
        for (const Key key : keys) __builtin_prefetch(&slots_[key.bits & (slots_.size() - 1)]);
        for (std::size_t column = 0; column < width; ++column) {
            row[column] = slots_[find(keys[column])].id;
        }
        return true;
    }

    std::vector<Slot> slots_;
    std::vector<Character> characters_;
};

}  // namespace

NB_MODULE(word_ids, module) {
    nb::set_leak_warnings(false);  // JAX's caches can keep a model until the process ends
    nb::class_<WordIds>(std::move(module), "WordIds")
        .def(nb::init<const nb::list&, const nb::list&>())
        .def("describe", &WordIds::describe)
        .def("fill", &WordIds::fill, nb::arg("forms"), nb::arg("rows").noconvert());
}
