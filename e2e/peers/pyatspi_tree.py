"""`pyatspi_tree.py APPLICATION` prints all of an application's controls as a JSON tree.

The benchmarks time the product's accessibility tree against this.
"""

import json
import sys
from typing import Any

import pyatspi  # type: ignore[import-not-found]


def screen_rectangle(control: Any) -> list[int] | None:
    """Returns a control's x, y, width and height, or None if it has no place on the screen."""
    try:
        return list(control.queryComponent().getExtents(pyatspi.DESKTOP_COORDS))
    except NotImplementedError:
        return None


def describe(control: Any) -> dict[str, Any]:
    """Returns the properties of a control and of all its descendants."""
    extents = screen_rectangle(control)
    return {
        "name": control.name,
        "role": control.getRoleName(),
        "states": [int(state) for state in control.getState().getStates()],
        "extents": extents,
        "children": [describe(child) for child in control if child],
    }


def main(application_name: str) -> None:
    applications = pyatspi.Registry.getDesktop(0)
    application = next(app for app in applications if app.name == application_name)
    print(json.dumps(describe(application)))


if __name__ == "__main__":
    main(sys.argv[1])
