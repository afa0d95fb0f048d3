import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Ints = NDArray[np.int32]

def train_network_epoch(
    inputs: _Floats,
    targets: _Floats,
    row_weights: _Floats,
    layer_sizes: _Ints,
    weights: _Floats,
    velocities: _Floats,
    learning_rate: float,
    momentum: float,
    linear_output: bool,
) -> None:
    """Update ``weights`` and ``velocities`` by backpropagation after every row.

    Both hold one flattened matrix of shape (inputs + 1, outputs) for each layer, the bias last.
    """

def train_linear_epochs(
    values: _Floats,
    columns: _Ints,
    row_starts: NDArray[np.int64],
    targets: _Floats,
    learning_rates: _Floats,
    decay_factors: _Floats,
    weights: _Floats,
    loss: int,
    epsilon: float,
    epoch_count: int,
) -> None:
    """Update ``weights``, whose last entry is the bias, after every row of a CSR matrix.

    ``values`` and ``columns`` must not be empty. Row i multiplies the weights by
    ``decay_factors[i]``, then steps at ``learning_rates[i]``. ``loss`` is the value of SGD's ``-F``.
    """
