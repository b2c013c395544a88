"""Apply --where: test the cells, select the rows, and notice groups that lose every row."""
