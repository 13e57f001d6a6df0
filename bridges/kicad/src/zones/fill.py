"""Fills the zones of a board in place, for a KiCad whose command line cannot.

The arguments are the board, and the version of the KiCad that will read it, such as 9.0.
"""

import sys

import pcbnew  # type: ignore[import-not-found]

# The exit code by which kicad-cli, too, says that it could not load a board.
COULD_NOT_LOAD = 3


def fill(path: str, version: str) -> None:
    found = pcbnew.GetMajorMinorVersion()
    if found != version:
        sys.exit(f"this Python has the module of KiCad {found}, not {version}")
    board = pcbnew.LoadBoard(path)
    if board is None:
        sys.exit(COULD_NOT_LOAD)
    if not pcbnew.ZONE_FILLER(board).Fill(board.Zones()):
        sys.exit("KiCad gave up filling")
    skip_settings = True
    if not pcbnew.SaveBoard(path, board, skip_settings):
        sys.exit("KiCad cannot write the filled board")


if __name__ == "__main__":
    fill(sys.argv[1], sys.argv[2])
