"""One self-contained HTML page on what an architecture can do with a data set."""
