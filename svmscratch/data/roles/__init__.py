"""Deciding which of a file's columns is the label and which are features, to make a Dataset.

For a Table, `columns` gives each column its role, with the help of `ids`, `label` and `target`.
`markers`, `units` and `dates` turn cells into gaps and numbers, `words` and `spellings` find the
categories, and `gaps` picks the rows that can be used. `values` puts these steps together.

For named arrays, `arrays` finds the features and the labels, and `points` checks them, as it does
for LIBSVM's format. For either kind of file, `label_file` adds labels from a second one.

What is decided goes in the notes. What is in doubt goes in the warnings, or is refused.
"""
