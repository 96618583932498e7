"""One self-contained HTML page on what a model can do with a data set.

`measure` finds the `contents`, and `page` puts them into words and figures, section by section.
The page is for a student: it defines each term, and says how to read each figure.
"""
