"""Which column is what: from a file's cells to a Dataset.

    Table -> columns (with ids, label and target) -> values (with words) -> Dataset
    named arrays -> arrays -> Points -> points -> Dataset

What is decided goes in the notes. What is in doubt goes in the warnings, or is refused.
"""
