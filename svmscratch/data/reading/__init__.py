"""From a file to its cells: a Table, Points, or named arrays. `roles` takes it from there.

`source` gives the bytes and the text, `formats` tells which parser they go to, and `layout` finds
the table in delimited text or in a sheet.
"""
