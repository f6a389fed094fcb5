"""The steps from a file to a Dataset.

    bytes -> decoding -> layout -> delimited -> Table -> roles -> values -> Dataset

Everything before the Table knows about delimited text, and nothing after it does.
"""
