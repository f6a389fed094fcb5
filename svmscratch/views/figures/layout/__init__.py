"""Fits a plot's text to the room that its Axes has, each time that the figure is drawn.

- `fitter.py` hooks into matplotlib's drawing, and alternates between fitting text and placing Axes.
- `ticks.py` gives each axis at least three ticks.
- `panel.py` fits the titles, labels, ticks and legend of one Axes.
- `text.py` measures text and breaks it into lines, and `legend.py` arranges a legend in columns.
- `crowding.py` chooses which tick labels and notes to hide where they would overlap.
- `placement.py` shrinks Axes to make room, in a figure that has no layout engine.

An Axes' cell is the part of the figure that belongs to it and its text. Its slot is the box inside
the cell that the plot itself may fill. A note is a text inside the plot, such as a bar's value.
All lengths are in points, so that nothing depends on the resolution.
"""
