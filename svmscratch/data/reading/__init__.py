"""Parsing a file into a Table of cells, Points or named arrays, for `roles` to interpret.

`source` reads the bytes and decodes the text, `formats` chooses the parser, and `layout` and
`header` find the table in delimited text or in a sheet. `totals` leaves out rows that sum it up.
"""
