// Byte-level loops over Python's strings. They are shortcuts for `formats/conllu.py` and
// `text/atoms.py`. They know no rule of Unicode, and give None for anything that is not ordinary.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <array>
#include <charconv>
#include <string>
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

void add_number(std::string& text, long number) {
    std::array<char, 24> digits{};
    text.append(digits.data(), std::to_chars(digits.data(), &digits.back(), number).ptr);
}

bool add_cell(std::string& text, nb::handle cell, bool is_head) {
    if (!is_head) {
        const std::string_view bytes = bytes_of(cell);
        text += bytes;
        return !bytes.empty();
    }
    if (cell.is_none()) {
        text += '_';
        return true;
    }
    int overflow = 0;
    const long head =
        PyLong_CheckExact(cell.ptr()) ? PyLong_AsLongAndOverflow(cell.ptr(), &overflow) : -1;
    add_number(text, head);
    return head >= 0;
}

// Returns a sentence's rows and the blank line. `others` are further lines in order, each with the
// number of words before it.
nb::object join_rows(const nb::tuple& columns, const nb::list& others) {
    if (columns.size() != NUM_COLUMNS - 1) return nb::none();
    std::array<PyObject*, NUM_COLUMNS> lists{};
    for (std::size_t column = 1; column < NUM_COLUMNS; ++column) {
        lists[column] = columns[column - 1].ptr();
        if (!PyList_Check(lists[column]) || PyList_Size(lists[column]) != PyList_Size(lists[1])) {
            return nb::none();
        }
    }
    const long num_words = PyList_Size(lists[1]);
    std::string text;
    text.reserve(128 * (num_words + 4));
    std::size_t next = 0;
    for (long word = 0; word <= num_words; ++word) {
        for (; next < others.size() && nb::cast<long>(others[next][0]) <= word; ++next) {
            if (!add_cell(text, nb::object(others[next][1]), false)) return nb::none();
            text += '\n';
        }
        if (word < num_words) add_number(text, word + 1);
        for (std::size_t column = 1; word < num_words && column < NUM_COLUMNS; ++column) {
            text += '\t';
            if (!add_cell(text, PyList_GET_ITEM(lists[column], word), column == HEAD))
                return nb::none();
        }
        text += '\n';
    }
    if (next < others.size()) return nb::none();
    return nb::str(text.data(), text.size());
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
