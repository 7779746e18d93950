"""Checks the text of every finite float32: `python tests/floats.py`, in some minutes.

Run it after any change to `decimals.pxd`, which has a printer of its own for the usual sizes of
coordinates. The suite checks a seeded slice.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsem._native.io.records import Block, format_records

RUN = 1 << 14
#: The biased exponents of all numbers that the printer takes, and of those on either side.
OWN_EXPONENTS = range(127 - 15, 127 + 5)


def check(sign, exponent, first_mantissa):
    """A run of floats must read back as it was. Where fastsem's own printer may have written it,
    the text must also be as short and as near as Arrow's, and mean the same to Arrow's parser."""
    start = sign << 31 | exponent << 23 | first_mantissa
    numbers = np.arange(start, start + RUN, dtype=np.uint32).view(np.float32)
    line = b"".join(format_records([b"key"], numbers[None], False, 1, ord(" ")))
    Block(line, RUN, False, 1).parse(read := np.empty((1, RUN), np.float32), 1)
    assert read.tobytes() == numbers.tobytes(), hex(start)
    if exponent in OWN_EXPONENTS:
        ours = pc.split_pattern(pa.array([line[4:-1].decode()]), " ").flatten()
        theirs = pa.array(numbers).cast(pa.string())
        assert ours.cast(pa.float32()).to_numpy().tobytes() == numbers.tobytes(), hex(start)
        assert pc.all(pc.less_equal(*map(pc.binary_length, (ours, theirs)))).as_py(), hex(start)
        errors = [abs(text.cast(pa.float64()).to_numpy() / numbers - 1) for text in (ours, theirs)]
        assert (errors[0] <= errors[1] + 1e-15).all(), hex(start)


if __name__ == "__main__":
    for exponent in sorted(range(255), key=lambda exponent: exponent not in OWN_EXPONENTS):
        for sign in 0, 1:
            for first_mantissa in range(0, 1 << 23, RUN):
                check(sign, exponent, first_mantissa)
        print(f"exponent {exponent - 127}: all right", flush=True)
