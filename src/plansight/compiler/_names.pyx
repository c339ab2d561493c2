"""Looking up and spelling the rows of a `NameTable`."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memcpy
from libcpp.string cimport string
from libcpp.vector cimport vector

cdef enum:
    PADDING = -1


@cython.final
cdef class Lexicon:
    cdef const int[:, ::1] rows
    cdef dict head_numbers, object_numbers
    cdef vector[string] heads, objects  # In UTF-8, each after its "(" or space.
    cdef size_t longest

    def __init__(self, heads, objects, rows):
        self.rows = rows
        self.head_numbers = {word: number for number, word in enumerate(heads)}
        self.object_numbers = {word: number for number, word in enumerate(objects)}
        self.heads = encoded = [f"({word}".encode("utf-8", "surrogatepass") for word in heads]
        self.longest = max(map(len, encoded), default=0)
        self.objects = encoded = [f" {word}".encode("utf-8", "surrogatepass") for word in objects]
        self.longest += (self.rows.shape[1] - 1) * max(map(len, encoded), default=0) + 1

    def find(self, words):
        """The row with this head and these arguments, or None. A binary search."""
        cdef Py_ssize_t width = self.rows.shape[1], low = 0, high = self.rows.shape[0], middle, column
        cdef vector[int] key = vector[int](width, <int>PADDING)
        if not 0 < len(words) <= width:
            return None
        for column, word in enumerate(words):
            number = (self.object_numbers if column else self.head_numbers).get(word)
            if number is None:
                return None
            key[column] = number
        while low < high:
            middle, column = (low + high) // 2, 0
            while column < width and self.rows[middle, column] == key[column]:
                column += 1
            if column == width:
                return middle
            low, high = (middle + 1, high) if self.rows[middle, column] < key[column] else (low, middle)
        return None

    def spell(self, const int[:, :] rows):
        """Some of the rows, each as `(on a b)`. O(their letters)."""
        cdef vector[char] name = vector[char](self.longest)
        cdef const string* word
        cdef Py_ssize_t row, column, size
        names = []
        for row in range(rows.shape[0]):
            size = 0
            for column in range(rows.shape[1]):
                if rows[row, column] != PADDING:
                    word = &self.objects[rows[row, column]] if column else &self.heads[rows[row, 0]]
                    memcpy(&name[size], word.data(), word.size())
                    size += word.size()
            name[size] = b")"
            names.append(PyUnicode_DecodeUTF8(name.data(), size + 1, "surrogatepass"))
        return names
