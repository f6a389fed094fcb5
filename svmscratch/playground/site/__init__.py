"""The playground as a static site, which runs this package in the visitor's browser.

`files.py` makes the site, with the Python runtime that `runtime.py` fetches and `bytecode.py`
speeds up, and `folder.py` writes it. In the browser, `static/worker.js` starts that runtime, and
gives `engine.py` to the Responder.
"""
