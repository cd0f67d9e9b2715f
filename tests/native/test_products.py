import numpy as np
import pytest

from parser.base import compiled
from tests.support.native import F, each_kernel, product


def random_layer(rng, rows, inputs, outputs):
    """Columns and rows differ in their scale and their mean."""

    def values(count):
        spreads, means = 10 ** rng.uniform(-2, 1, (count, 1)), rng.normal(size=(count, 1))
        return (spreads * (rng.standard_t(4, (count, inputs)) + means)).astype(F)

    return values(rows), values(outputs).T.copy(), rng.normal(size=outputs).astype(F)


@each_kernel
@pytest.mark.parametrize("is_fine", [False, True])
def test_a_product_has_the_bits_of_its_twin_at_any_shape(kernel, is_fine):
    rng = np.random.default_rng(0)
    for rows in [*range(14), 47, 48, 49, 101]:
        inputs, weights, bias = random_layer(rng, rows, *rng.integers(1, 150, 2))
        found = compiled.module(kernel).Dense(weights, bias, is_fine)(inputs)
        np.testing.assert_array_equal(found, product(inputs, weights, bias, is_fine))


@each_kernel
def test_the_largest_factors_do_not_overflow(kernel):
    rng = np.random.default_rng(1)
    inputs = (rng.random((30, 64)) < 0.9).astype(F)
    signs = rng.choice([-1, 1], (8, 1, 40)).repeat(8, axis=1).reshape(64, 40)
    weights, bias = (signs * rng.uniform(0.99, 1, signs.shape)).astype(F), np.zeros(40, F)
    weights[:, :2] = np.eye(64, 2) * [1, -1]
    found = compiled.module(kernel).Dense(weights, bias, False)(inputs)
    np.testing.assert_array_equal(found, product(inputs, weights, bias))
    np.testing.assert_allclose(found, inputs @ weights, atol=0.2)


@each_kernel
def test_constant_rows_and_columns_are_exact(kernel):
    inputs, weights = np.repeat([[0], [3]], 32, axis=1), np.repeat([[0, 0.1, -7]], 32, axis=0)
    found = compiled.module(kernel).Dense(weights.astype(F), np.ones(3, F), False)(inputs.astype(F))
    np.testing.assert_allclose(found, inputs @ weights + 1, rtol=1e-6)


def test_rounding_errs_by_about_a_hundredth_and_less_if_it_is_fine():
    rng = np.random.default_rng(2)
    inputs, weights = rng.standard_normal((2, 96, 96), F)
    coarse, fine = (
        np.std(product(inputs, weights, 0, is_fine) - inputs @ weights) / np.std(inputs @ weights)
        for is_fine in (False, True)
    )
    assert fine < 0.8 * coarse < 0.01
