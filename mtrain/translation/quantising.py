"""8-bit weights that can't overflow.

On x86 processors without VNNI, CTranslate2's int8 product adds pairs of activation (0 to 255) times
weight in 16 bits, and saturates. Its own quantisation lets weights reach 127, which there makes the
squared error of log p ten times what it is with weights up to 64.
"""

import struct
from io import BytesIO

import numpy as np
from numpy.typing import NDArray

LARGEST = 64  # 2 * 255 * 64 is under 2^15
KNOWN_LAYOUT = 6  # the version of model.bin that ctranslate2.specs.ModelSpec writes
FLOAT32, INT8 = 0, 1  # its codes for types


def quantised(weight: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """A matrix in whole numbers, and what each row was multiplied by."""
    scales = LARGEST / np.abs(weight).max(axis=1).clip(min=1e-20)
    return np.rint(weight * scales[:, None]).astype(np.int8), scales.astype(np.float32)


def quantised_file(content: bytes) -> bytes:
    """A float32 model.bin as an int8 one. CTranslate2's own writer would import torch."""
    stream = BytesIO(content)

    def number(kind: str) -> int:
        return struct.unpack(kind, stream.read(struct.calcsize(kind)))[0]

    if number("I") != KNOWN_LAYOUT:
        return content  # CTranslate2 then quantises it in its own way
    stream.read(number("H") + 4)  # the architecture's name and revision
    head, variables = content[: stream.tell()], []
    for _ in range(number("I")):
        name = stream.read(number("H")).rstrip(b"\0")
        shape = [number("I") for _ in range(number("B"))]
        kind, values = number("B"), stream.read(number("I"))
        if name.endswith(b"/weight") and kind == FLOAT32:
            whole, scales = quantised(np.frombuffer(values, np.float32).reshape(shape))
            variables.append(_variable(name + b"_scale", shape[:1], FLOAT32, scales.tobytes()))
            kind, values = INT8, whole.tobytes()
        variables.append(_variable(name, shape, kind, values))
    return b"".join([head, struct.pack("I", len(variables)), *variables, stream.read()])


def _variable(name: bytes, shape: list[int], kind: int, values: bytes) -> bytes:
    layout = f"=H{len(name) + 1}sB{len(shape)}IBI"
    return struct.pack(layout, len(name) + 1, name, len(shape), *shape, kind, len(values)) + values
