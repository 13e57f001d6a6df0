"""`read_gerbers.py ARCHIVE` opens a fabrication archive with gerbonara, and summarizes it as JSON.

The summary has the positions of the pads and the holes, in millimetres, the number of copper
layers, and the bounds of the board.
"""

import json
import sys
import warnings
from typing import Any

from gerbonara import LayerStack  # type: ignore[import-untyped]
from gerbonara.graphic_objects import Flash  # type: ignore[import-untyped]
from gerbonara.utils import MM  # type: ignore[import-untyped]


def flash_positions(layer: Any) -> list[list[float]]:
    """Returns the [x, y] of each flash, which is a pad on a copper layer and a hole on a drill layer."""
    flashes = [shape for shape in layer.objects if isinstance(shape, Flash)]
    # `MM` converts a length from the given unit to millimetres.
    return [[MM(flash.x, flash.unit), MM(flash.y, flash.unit)] for flash in flashes]


def main(archive: str) -> None:
    warnings.simplefilter("ignore")
    stack = LayerStack.open(archive)

    holes = []
    for layer in stack.drill_layers:
        holes += flash_positions(layer)

    summary = {
        "top": flash_positions(stack["top", "copper"]),
        "bottom": flash_positions(stack["bottom", "copper"]),
        "holes": holes,
        "copperLayers": len(stack.copper_layers),
        "outline": stack.board_bounds(),
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main(sys.argv[1])
