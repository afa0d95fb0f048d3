"""Stochastic gradient descent for a multilayer perceptron and for a linear model."""

import cython
import numpy as np
from cython.cimports.libc.math import copysign, exp, fabs
from cython.cimports.pyweka_meta.kernels.sparse_rows import add_row, dot_row, dot_row_in_order

HINGE = cython.declare(cython.int, 0)
LOG_LOSS = cython.declare(cython.int, 1)
SQUARED = cython.declare(cython.int, 2)
EPSILON_INSENSITIVE = cython.declare(cython.int, 3)


def train_network_epoch(
    inputs: cython.double[:, ::1],
    targets: cython.double[:, ::1],
    row_weights: cython.double[::1],
    layer_sizes: cython.int[::1],
    weights: cython.double[::1],
    velocities: cython.double[::1],
    learning_rate: cython.double,
    momentum: cython.double,
    linear_output: cython.bint,
):
    depth: cython.Py_ssize_t = layer_sizes.shape[0] - 1
    sigmoid_depth: cython.Py_ssize_t = depth - linear_output
    # The entry after a layer's units stays 1, as the input of the bias.
    activations: cython.double[:, ::1] = np.ones((depth + 1, np.max(layer_sizes) + 1))
    errors: cython.double[:, ::1] = np.zeros((depth + 1, np.max(layer_sizes) + 1))
    with cython.nogil:
        for row in range(inputs.shape[0]):
            for i in range(layer_sizes[0]):
                activations[0, i] = inputs[row, i]
            offset: cython.Py_ssize_t = 0
            for layer in range(depth):
                width, outputs = layer_sizes[layer + 1], cython.address(activations[layer + 1, 0])
                for j in range(width):
                    outputs[j] = 0
                for i in range(layer_sizes[layer] + 1):
                    activation, weight = activations[layer, i], cython.address(weights[offset])
                    for j in range(width):
                        outputs[j] += activation * weight[j]
                    offset += width
                if layer < sigmoid_depth:
                    for j in range(width):
                        outputs[j] = 1 / (1 + exp(min(-outputs[j], 45)))
            for j in range(layer_sizes[depth]):
                errors[depth, j] = targets[row, j] - activations[depth, j]
            for layer in range(depth - 1, -1, -1):
                width, error = layer_sizes[layer + 1], cython.address(errors[layer + 1, 0])
                if layer < sigmoid_depth:
                    for j in range(width):
                        error[j] *= activations[layer + 1, j] * (1 - activations[layer + 1, j])
                for i in range(layer_sizes[layer], -1, -1):
                    offset -= width
                    weight = cython.address(weights[offset])
                    velocity = cython.address(velocities[offset])
                    if layer:
                        input_error: cython.double = 0
                        for j in range(width):
                            input_error += error[j] * weight[j]
                        errors[layer, i] = input_error
                    step = learning_rate * row_weights[row] * activations[layer, i]
                    for j in range(width):
                        # The last term keeps an unused velocity from decaying into slow denormals.
                        velocity[j] = step * error[j] + momentum * velocity[j] + 1e-200
                        weight[j] += velocity[j]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compute_negative_gradient(
    loss: cython.int, target: cython.double, output: cython.double, epsilon: cython.double
) -> cython.double:
    if loss == HINGE:
        return target if target * output < 1 else 0
    if loss == LOG_LOSS:
        return target / (1 + exp(target * output))
    residual = target - output
    if loss == SQUARED:
        return residual
    if loss == EPSILON_INSENSITIVE:
        return copysign(1, residual) if fabs(residual) > epsilon else 0
    return residual if fabs(residual) <= epsilon else copysign(epsilon, residual)


def train_linear_epochs(
    values: cython.double[::1],
    columns: cython.int[::1],
    row_starts: cython.longlong[::1],
    targets: cython.double[::1],
    learning_rates: cython.double[::1],
    decay_factors: cython.double[::1],
    weights: cython.double[::1],
    loss: cython.int,
    epsilon: cython.double,
    epoch_count: cython.int,
):
    width: cython.Py_ssize_t = weights.shape[0] - 1
    bias: cython.double = weights[width]
    vector = cython.address(weights[0])
    # The weights are scale * vector, so that a decay does not touch every column.
    scale: cython.double = 1
    with cython.nogil:
        for _ in range(epoch_count):
            for row in range(targets.shape[0]):
                start, count = row_starts[row], row_starts[row + 1] - row_starts[row]
                row_values = cython.address(values[0]) + start
                row_columns = cython.address(columns[0]) + start
                if decay_factors[row] == 1:
                    # Without decay, outputs can tie with the hinge, so Weka's order matters.
                    product = dot_row_in_order(row_values, row_columns, count, vector)
                else:
                    product = dot_row(row_values, row_columns, count, vector)
                output = scale * product + bias
                gradient = _compute_negative_gradient(loss, targets[row], output, epsilon)
                scale *= decay_factors[row]
                if fabs(scale) < 1e-9:
                    for j in range(width):
                        vector[j] *= scale
                    scale = 1
                # The division does not depend on the gradient, so it overlaps with the product.
                scaled_rate = learning_rates[row] / scale
                if gradient:
                    add_row(row_values, row_columns, count, scaled_rate * gradient, vector)
                    bias += learning_rates[row] * gradient
        for j in range(width):
            vector[j] *= scale
    weights[width] = bias
