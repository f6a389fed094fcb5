"""The steps from a file to a Dataset.

    delimited text: decoding -> layout -> delimited -> Table -> roles -> values -> Dataset
    xlsx:           workbook -> layout -> delimited -> Table -> roles -> values -> Dataset
    LIBSVM's text:  decoding -> libsvm -> Points -> Dataset
    npz:            npz -> Points -> Dataset

`packing` undoes gzip and opens zip archives, and `formats` tells which of the four a file is.
"""
