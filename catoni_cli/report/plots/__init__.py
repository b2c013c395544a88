"""Draw a report's `Picture`.

- `terminal_plot.py`: with characters, for `--plot`. It takes its characters and colours
  from `pens.py`, and `canvas.py` places them on a grid.
- `image_file.py`: with Matplotlib, for `--plot-file`.
- `traces.py` and `ticks.py`: the drawable points and the axis ticks, which both use.
"""
