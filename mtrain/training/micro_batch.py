"""The pairs of one pass through the model, packed and on the device."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from mtrain.data.encoded import EncodedPairs
from mtrain.model.packing import Packed, pack
from mtrain.training.hardware import Team

ROUND_ROWS, ROUND_WIDTH, ROUND_TOKENS = 4, 8, 16
ROUND_UP_TO = (
    128  # tokens a sentence; beside longer ones, filler rows would cost more than they save
)


@dataclass(frozen=True)
class MicroBatch:
    source: Packed
    target: Packed
    pairs: int
    labels: int  # the target tokens to learn from; any after them are filler

    @classmethod
    def pack(cls, pairs: EncodedPairs, team: Team) -> "MicroBatch":
        sides = [pairs.source.arrays(), pairs.target.arrays()]
        # For 16-bit products, a CPU compiles code for each new size. Round sizes soon come again.
        compiles = team.device.type == "cpu" and team.precision != torch.float32
        if compiles and pairs.widths.max() <= ROUND_UP_TO:
            rows = ROUND_ROWS - len(pairs) % ROUND_ROWS
            source, target = (_pack_with_filler(side, rows, team.device) for side in sides)
        else:
            source, target = (pack(side, team.device) for side in sides)
        return cls(source, target, len(pairs), pairs.target_tokens)

    @property
    def tokens(self) -> int:
        return len(self.source.ids) + len(self.target.ids)


def _pack_with_filler(
    sentences: list[NDArray[np.int32]], rows: int, device: torch.device
) -> Packed:
    """With `rows` more sentences, of at least one token, that make the count of tokens round."""
    tokens = rows + -(sum(map(len, sentences)) + rows) % ROUND_TOKENS
    filler = np.array_split(np.zeros(tokens, np.int32), rows)
    return pack([*sentences, *filler], device, ROUND_WIDTH)
