"""The generator of java.util.Random, and the row orders that Weka draws from it."""

import cython
import numpy as np
from cython.cimports.libc.math import log, sqrt


@cython.final
@cython.cclass
class JavaRandom:
    """A 48-bit linear congruential generator."""

    def __init__(self, seed: object) -> None:
        self.state = (int(seed) ^ 0x5DEECE66D) % 2**48
        self.has_spare_gaussian = False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def next_bits(self, bits: cython.int) -> cython.longlong:
        multiplier: cython.ulonglong = 0x5DEECE66D
        self.state = (self.state * multiplier + 11) << 16 >> 16
        return self.state >> (48 - bits)

    @cython.ccall
    @cython.nogil
    @cython.exceptval(check=False)
    def next_int(self, bound: cython.int) -> cython.int:
        """An integer from 0 to bound - 1."""
        if bound & (bound - 1) == 0:
            return (bound * self.next_bits(31)) >> 31
        while True:
            drawn: cython.uint = self.next_bits(31)
            value: cython.uint = drawn % cython.cast(cython.uint, bound)
            if (drawn - value + bound - 1) >> 31 == 0:
                return value

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def next_double(self) -> cython.double:
        high = self.next_bits(26)
        return ((high << 27) + self.next_bits(27)) / 9007199254740992.0

    def next_seed(self) -> int:
        """Any signed 32-bit integer."""
        return cython.cast(cython.int, self.next_bits(32))

    def draw_integers(self, bound: cython.int, count: cython.int) -> np.ndarray:
        return np.array([self.next_int(bound) for _ in range(count)], np.int32)

    def draw_doubles(self, count: cython.Py_ssize_t) -> np.ndarray:
        """Uniform values from 0 to 1."""
        result = np.empty(count)
        values: cython.double[::1] = result
        for i in range(count):
            values[i] = self.next_double()
        return result

    def draw_gaussians(self, count: cython.Py_ssize_t) -> np.ndarray:
        """Standard normal values, by the polar method, which yields them in pairs."""
        result = np.empty(count)
        values: cython.double[::1] = result
        for i in range(count):
            if self.has_spare_gaussian:
                values[i] = self.spare_gaussian
            else:
                while True:
                    x: cython.double = 2 * self.next_double() - 1
                    y: cython.double = 2 * self.next_double() - 1
                    squared_norm: cython.double = x * x + y * y
                    if 0 < squared_norm < 1:
                        break
                scale: cython.double = sqrt(-2 * log(squared_norm) / squared_norm)
                values[i], self.spare_gaussian = x * scale, y * scale
            self.has_spare_gaussian = not self.has_spare_gaussian
        return result

    def shuffle_indices(self, items: np.ndarray) -> np.ndarray:
        result = np.array(items, np.int32)
        order: cython.int[::1] = result
        with cython.nogil:
            for last in range(order.shape[0] - 1, 0, -1):
                other = self.next_int(last + 1)
                order[last], order[other] = order[other], order[last]
        return result

    def sample_by_weight(self, weights: np.ndarray, size: cython.int) -> np.ndarray:
        """Positions drawn in proportion to their weights, by Walker's alias method."""
        n: cython.int = len(weights)
        masses = n * (weights / np.cumsum(weights)[n - 1])
        light, heavy = np.flatnonzero(masses < 1), np.flatnonzero(~(masses < 1))
        order: cython.int[::1] = np.concatenate([light, heavy[::-1]]).astype(np.int32)
        mass: cython.double[::1] = masses
        alias: cython.int[::1] = np.zeros(n, np.int32)
        donor: cython.int = len(light) or n
        result = np.empty(size, np.int32)
        sample: cython.int[::1] = result
        with cython.nogil:
            for i in range(n - 1):
                if donor == n:
                    break
                alias[order[i]] = order[donor]
                mass[order[donor]] += mass[order[i]] - 1
                donor += mass[order[donor]] < 1
            for i in range(size):
                point = n * self.next_double()
                row: cython.int = min(cython.cast(cython.int, point), n - 1)
                sample[i] = row if point < mass[row] + row else alias[row]
        return result


def hash_java_string(text: str) -> int:
    """Java's hash of a string's UTF-16 units."""
    units: cython.const[cython.ushort][::1] = np.frombuffer(
        text.encode("utf-16-le", "surrogatepass"), "<u2"
    )
    digest: cython.uint = 0
    for i in range(units.shape[0]):
        digest = 31 * digest + units[i]
    return cython.cast(cython.int, digest)


def group_by_class(classes: np.ndarray) -> np.ndarray:
    """Positions made contiguous by class, through exchanges: not the order of a stable sort."""
    label: cython.int[::1] = np.array(classes, np.int32)
    result = np.arange(len(classes), dtype=np.int32)
    order: cython.int[::1] = result
    end: cython.Py_ssize_t = 0
    with cython.nogil:
        while end < order.shape[0]:
            current_class = label[end]
            end += 1
            for later in range(end, order.shape[0]):
                if label[later] == current_class:
                    label[end], label[later] = label[later], label[end]
                    order[end], order[later] = order[later], order[end]
                    end += 1
    return result
