"""From a file or a frame to a `Table`.

Each format gives a `Grid` of cells. `table` then picks its columns and gives them their meaning.
"""
