"""One self-contained HTML page: a report's blocks, its pictures, and two players.

A player steps through the frames of a run, of SMO or of gradient descent, with a slider.
Python works out every frame of a player, down to its SVG paths. The script only swaps them in.

`document.py` writes the page. The playground shares `chart.py`, `markup.py`, `sources.py`,
`ticks.py` and `viewport.py`, which therefore need only NumPy.
"""
