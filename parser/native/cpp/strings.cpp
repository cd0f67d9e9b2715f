// Byte-level loops over Python's strings. They are shortcuts for `formats/conllu.py` and
// `text/atoms.py`. They know no rule of Unicode, and give None for anything that is not ordinary.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>
#include <vector>

namespace nb = nanobind;

namespace {

constexpr std::size_t NUM_COLUMNS = 10, HEAD = 6;

using Offsets = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::device::cpu>;

nb::object owned(nb::handle object) {
    if (!object.is_valid()) throw nb::python_error();
    return nb::steal(object);
}

// Returns a string's UTF-8, or nothing if it is no string or holds half of a surrogate pair.
std::string_view bytes_of(nb::handle text) {
    if (PyUnicode_CheckExact(text.ptr()) && PyUnicode_IS_ASCII(text.ptr())) {
        const auto size = std::size_t(PyUnicode_GET_LENGTH(text.ptr()));
        return {static_cast<const char*>(PyUnicode_DATA(text.ptr())), size};
    }
    Py_ssize_t size = 0;
    const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
    if (bytes == nullptr) PyErr_Clear();
    return {bytes, bytes == nullptr ? 0 : std::size_t(size)};
}

// Returns the number that the text spells without a sign or a leading zero, or else -1.
long number_in(std::string_view text) {
    long number = -1;
    const char *start = &text.front(), *end = start + text.size();
    const bool is_plain = text[0] != '-' && (text[0] != '0' || text.size() == 1);
    return is_plain && std::from_chars(start, end, number).ptr == end ? number : -1;
}

using Cells = std::array<std::string_view, NUM_COLUMNS>;

bool split_cells(std::string_view line, Cells& cells) {
    std::size_t count = 0, start = 0;
    for (std::size_t at = 0; at <= line.size(); ++at) {
        if (at < line.size() && line[at] != '\t') {
            if (line[at] == ' ') return false;
        } else {
            if (at == start || count == NUM_COLUMNS) return false;
            cells[count++] = {line.data() + start, at - start};
            start = at + 1;
        }
    }
    return count == NUM_COLUMNS;
}

nb::object list_of(const std::vector<Cells>& rows, std::size_t column) {
    const nb::object blank = column == HEAD ? nb::object(nb::none()) : nb::str("_");
    nb::object list = owned(PyList_New(Py_ssize_t(rows.size())));
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::string_view cell = rows[row][column];
        nb::object value = cell == "_"      ? blank
                           : column == HEAD ? nb::object(nb::int_(number_in(cell)))
                                            : nb::str(cell.data(), cell.size());
        PyList_SET_ITEM(list.ptr(), Py_ssize_t(row), value.release().ptr());
    }
    return list;
}

// Returns the lines of multiword tokens, each with the number of words before it, and then the
// words' columns after ID.
nb::object split_rows(const nb::list& lines, long max_words, std::size_t max_line) {
    nb::list ranges;
    std::vector<Cells> rows;
    rows.reserve(lines.size());
    for (const nb::handle line : lines) {
        const std::string_view bytes = bytes_of(line);
        Cells& cells = rows.emplace_back();
        if (bytes.size() > max_line || !split_cells(bytes, cells)) return nb::none();
        const long id = number_in(cells[0]);
        const long head = cells[HEAD] == "_" ? 0 : number_in(cells[HEAD]);
        if (id < 0 && cells[0].find('-') != std::string_view::npos) {
            rows.pop_back();
            ranges.append(nb::make_tuple(rows.size(), line));
        } else if (id != long(rows.size()) || id > max_words || head < 0 || head > max_words) {
            return nb::none();
        }
    }
    nb::list found;
    found.append(ranges);
    for (std::size_t column = 1; column < NUM_COLUMNS; ++column)
        found.append(list_of(rows, column));
    return found;
}

// Collects a text with one check of its room for each piece.
class Text {
public:
    explicit Text(std::size_t room) : bytes_(room) {}

    void add(std::string_view piece, char after) {
        if (size_ + piece.size() >= bytes_.size()) bytes_.resize(2 * (size_ + piece.size()) + 1);
        char* end = bytes_.data() + size_;
        if (piece.size() == 1) {
            *end++ = piece[0];
        } else {
            end = std::copy(piece.begin(), piece.end(), end);
        }
        *end = after;
        size_ += piece.size() + 1;
    }

    void add(long number, char after) {
        std::array<char, 24> digits{};
        const char* end = std::to_chars(digits.data(), &digits.back(), number).ptr;
        add({digits.data(), std::size_t(end - digits.data())}, after);
    }

    // Returns whether the cell is ordinary.
    bool add_cell(nb::handle cell, bool is_head, char after) {
        if (is_head && !cell.is_none()) {
            int overflow = 0;
            const bool is_int = PyLong_CheckExact(cell.ptr());
            const long head = is_int ? PyLong_AsLongAndOverflow(cell.ptr(), &overflow) : -1;
            add(head, after);
            return head >= 0;
        }
        const std::string_view bytes = is_head ? "_" : bytes_of(cell);
        add(bytes, after);
        return !bytes.empty();
    }

    nb::str result() const { return nb::str(bytes_.data(), size_); }

private:
    std::vector<char> bytes_;
    std::size_t size_ = 0;
};

// Returns a sentence's rows and the blank line. `others` are further lines in order, each with the
// number of words before it.
nb::object join_rows(const nb::tuple& columns, const nb::list& others) {
    // Converting these may run Python, which must not happen while the lists are being read.
    const auto extras = nb::cast<std::vector<std::pair<long, nb::object>>>(others);
    if (columns.size() != NUM_COLUMNS - 1) return nb::none();
    std::array<PyObject*, NUM_COLUMNS> lists{};
    for (std::size_t column = 1; column < NUM_COLUMNS; ++column) {
        lists[column] = columns[column - 1].ptr();
        if (!PyList_Check(lists[column]) || PyList_Size(lists[column]) != PyList_Size(lists[1])) {
            return nb::none();
        }
    }
    const long num_words = PyList_Size(lists[1]);
    Text text(80 * num_words);
    auto extra = extras.begin();
    bool is_ordinary = true;
    for (long word = 0; word <= num_words; ++word) {
        for (; extra != extras.end() && extra->first <= word; ++extra) {
            is_ordinary &= text.add_cell(extra->second, false, '\n');
        }
        if (word == num_words) break;
        text.add(word + 1, '\t');
        for (std::size_t column = 1; column < NUM_COLUMNS; ++column) {
            const char after = column + 1 < NUM_COLUMNS ? '\t' : '\n';
            is_ordinary &=
                text.add_cell(PyList_GET_ITEM(lists[column], word), column == HEAD, after);
        }
    }
    text.add("", '\n');
    return is_ordinary && extra == extras.end() ? nb::object(text.result()) : nb::none();
}

nb::object slices(const nb::str& text, const Offsets& starts, const Offsets& ends) {
    const auto count = Py_ssize_t(std::min(starts.size(), ends.size()));
    nb::object parts = owned(PyList_New(count));
    for (Py_ssize_t at = 0; at < count; ++at) {
        nb::object part = owned(PyUnicode_Substring(text.ptr(), starts(at), ends(at)));
        PyList_SET_ITEM(parts.ptr(), at, part.release().ptr());
    }
    return parts;
}

}  // namespace

NB_MODULE(strings, module) {
    module.def("split_rows", split_rows);
    module.def("join_rows", join_rows);
    module.def("slices", slices);
}
