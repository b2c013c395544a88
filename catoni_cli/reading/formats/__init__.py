"""One reader for each kind of file. Each gives rows of cells, and converts none."""
