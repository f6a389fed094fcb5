"""What `svmscratch tutorials` runs, so that a student needs no clone. Nothing here is public.

sources.py    finds the tutorials and the manual
notebooks.py  turns them into a folder for JupyterLab
published.py  points their links at a published playground
slides.py     runs the tutorials, and saves their figures
"""

__all__: list[str] = []
