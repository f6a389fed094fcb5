"""Weka's ARFF: an @attribute line for each column, then @data above an ordinary table.

SciPy's reader of ARFF cannot take a string attribute, a word that is not ASCII, or a space beside a
comma, so the rows go to pandas like those of any table.
"""

import re
from dataclasses import replace

from svmscratch.data.reading import delimited
from svmscratch.data.reading.layout import Layout
from svmscratch.data.reading.table import Table
from svmscratch.errors import InputError

ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)(?<!\\)'|"(.*?)"|([^\s{]+))""")
OPENING_QUOTE = re.compile(r"""(?<=[,\s])['"]""")  # Either kind may be used.


def parse(text: str) -> Table:
    text = re.sub(r"(?m)^[ \t]*%.*", "", text)  # Comments go, and their lines stay to be counted.
    start = re.search(r"(?im)^[ \t]*@data\b.*\n\s*(?=\S)", text)
    if start is None or not (found := ATTRIBUTE.findall(text, 0, start.start())):
        raise InputError("ARFF needs @attribute lines, and rows below @data. Add what is missing.")
    if text.startswith("{", start.end()):
        raise InputError("The rows are in sparse ARFF. Save the file from Weka as libsvm or CSV.")
    skipped = text.count("\n", 0, start.end())
    lines = delimited.first_lines(text, skipped)
    quote = OPENING_QUOTE.search(text, start.end())
    quoting = {"quotechar": quote[0] if quote else "'", "escapechar": "\\"}
    gap = "," if "," in lines[skipped] else " "
    names = ["".join(name).replace("\\'", "'") for name in found]
    if not (sample := delimited.split(lines, gap, **quoting)):
        raise InputError("There is no data below @data. Add a row for each point.")
    table = delimited.read(text, Layout(names, skipped, sample), gap, ".", comment="%", **quoting)
    return replace(table, label_is_last=True)
