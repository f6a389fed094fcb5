// Node.js runs this in a folder of Pyodide's files, as the site is exported: see site/bytecode.py.
import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "./pyodide.mjs";

// A .pyc file's header is Python's magic number, then flags and a hash. The flag 1 says that the
// bytecode is not to be compared with its source.
const PROGRAM = `
import sys
used = {getattr(module, "__file__", None) or "" for module in sys.modules.values()}
used = {path.partition(".zip/")[2] for path in used}

import marshal
from importlib.util import MAGIC_NUMBER
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

header = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
with ZipFile("/source.zip") as source, ZipFile("/compiled.zip", "w") as compiled:
    for name in source.namelist():
        data = source.read(name)
        if name in used:
            data = header + marshal.dumps(compile(data, name, "exec"))
            name += "c"
        compiled.writestr(ZipInfo(name), data, ZIP_DEFLATED)
`;

const pyodide = await loadPyodide();
pyodide.FS.writeFile("/source.zip", readFileSync("python_stdlib.zip"));
pyodide.runPython(PROGRAM);
writeFileSync("compiled.zip", pyodide.FS.readFile("/compiled.zip"));
