"""Long tails and extreme magnitudes, on a scale that is linear near the centre and logarithmic beyond."""

import numpy as np

from privgrain.synthesize.transform.stage import ColumnChange, exact_numbers, rescaled
from privgrain.table.column import Column
from privgrain.table.sets import Floats

# A tail is long if the range is so many times that of the middle half.
LONG = 20
USUAL_SIZES = 1e-9, 1e15
LARGEST = 1e300
MOST_DIGITS = 15


def compressed(column: Column) -> ColumnChange | None:
    values, numbers = column.values.to_numpy(), exact_numbers(column)
    low, middle, high = np.quantile(numbers, [0.25, 0.5, 0.75], method="nearest") / 2
    extreme = not USUAL_SIZES[0] < np.abs(values).max() < USUAL_SIZES[1]
    if not extreme and (low == high or values[-1] / 2 - values[0] / 2 < LONG * (high - low)):
        return None
    # The centre and the unit are round, so that neither is a person's value.
    width = _power_of_ten(high - low or abs(middle) or 1)
    centre = np.round(2 * middle / width) * width if abs(middle) > 10 * (high - low) else 0.0
    distances = np.abs(numbers[numbers != centre] - centre)
    unit = _power_of_ten(np.quantile(distances, 0.01, method="nearest"))
    digits = _significant_digits(values) if extreme or column.style.decimals is None else None

    def forward(numbers: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.arcsinh(((numbers - centre) / unit).clip(-LARGEST, LARGEST))

    def backward(scaled: Floats) -> Floats:
        numbers = (centre + unit * np.sinh(scaled)).clip(values[0], values[-1])
        # Floats do not come back exactly, and a value that many hold must.
        places = np.searchsorted(images, scaled).clip(max=len(values) - 1)
        numbers = np.where(images[places] == scaled, values[places], numbers)
        return _rounded(numbers, digits) if digits else numbers

    images = forward(values)
    return rescaled(column, forward, backward, None)


def _power_of_ten(size: float) -> float:
    return max(10.0 ** np.floor(np.log10(size)), 1 / LARGEST)


def _significant_digits(values: Floats) -> int | None:
    sample = values[:: 1 + len(values) // 200]
    return next((n for n in range(1, MOST_DIGITS) if np.array_equal(_rounded(sample, n), sample)), None)


def _rounded(numbers: Floats, digits: int) -> Floats:
    return np.char.mod(f"%.{digits}g", numbers).astype(np.float64)
