"""From a file or a frame to a `Table`.

1. `formats` tells the format from the `content`, and its reader gives a `Grid` of cells.
   `delimited` and `workbook` go by way of `layout`, which finds the titles and the header.
   `typed`, `arff` and `declared` read formats that state their own layout.
2. `table` picks the columns. `columns` and `numerals` give their cells a meaning, and `features`
   builds the matrix.
3. `oddities` warns of what was read as data and is likely not.
"""
