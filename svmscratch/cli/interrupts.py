"""Ctrl-C that always arrives as KeyboardInterrupt.

Left alone it may not: a compiled module that is being imported turns it into an ImportError,
a destructor prints it and carries on, and a library may catch it.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

REPEAT_SECONDS = 0.2  # an interrupt that was swallowed is raised again this often


@contextmanager
def reliable_interrupts(*, last: bool) -> Iterator[None]:
    """With `last`, the process ends after this block, and a later Ctrl-C has nothing to stop."""
    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not usual or threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed, over, hook = False, False, sys.unraisablehook

    def interrupt(*where: Any) -> None:
        nonlocal pressed
        if over:
            return
        pressed = True
        again = threading.Timer(REPEAT_SECONDS, lambda: None if over else _thread.interrupt_main())
        again.daemon = True
        again.start()
        if not isinstance(sys.exception(), KeyboardInterrupt):  # never cut a clean-up short
            raise KeyboardInterrupt

    sys.unraisablehook = lambda lost: None if pressed else hook(lost)
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        over = True
        if not last:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            sys.unraisablehook = hook
        if pressed:
            raise KeyboardInterrupt
