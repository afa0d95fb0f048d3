"""Operations that apply to both dense and sparse matrices of encoded rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.sparse_matrix import CompactMatrix, SparseMatrix

type Matrix = Floats | csr_array


class CsrArrays(NamedTuple):
    """A matrix as the kernels take it. One padding entry keeps the arrays from being empty."""

    values: Floats
    columns: Ints
    row_starts: NDArray[np.int64]


def to_dense(matrix: Matrix) -> Floats:
    dense: Floats = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return dense


def to_csr_arrays(matrix: Matrix) -> CsrArrays:
    """Return the non-zero entries. A dense matrix does not cause an import of scipy."""
    if isinstance(matrix, np.ndarray):
        is_nonzero = matrix != 0
        values = matrix[is_nonzero]
        columns = np.broadcast_to(np.arange(matrix.shape[1], dtype=np.int32), matrix.shape)
        columns, row_starts = columns[is_nonzero], np.append(0, is_nonzero.sum(1).cumsum())
    else:
        values, columns, row_starts = matrix.data, matrix.indices, matrix.indptr
    return CsrArrays(
        np.pad(values, (0, 1)),
        np.pad(columns, (0, 1)).astype(np.int32),
        row_starts.astype(np.int64),
    )


def compute_squared_norms(matrix: Matrix) -> Floats:
    """Return each row's squared Euclidean norm."""
    norms: Floats = (
        np.einsum("ij,ij->i", matrix, matrix)
        if isinstance(matrix, np.ndarray)
        else matrix.power(2).sum(1)
    )
    return norms


def multiply_rows(matrix: Matrix, coefficients: Floats) -> Floats:
    """Return ``matrix @ coefficients``. Unlike in BLAS, a row's result ignores the other rows."""
    products: Floats = (
        np.einsum("ij,jk->ik", matrix, coefficients)
        if isinstance(matrix, np.ndarray)
        else matrix @ coefficients
    )
    return products


def to_stored_matrix(matrix: Matrix) -> CompactMatrix:
    return matrix if isinstance(matrix, np.ndarray) else SparseMatrix.from_scipy(matrix)
