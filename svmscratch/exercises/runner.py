"""The parent's end of the worker process: ask, wait no longer than allowed, and clean up."""

import contextlib
import json
import queue
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO, Any

from svmscratch.errors import InputError

START_SECONDS = 120  # starting Python and NumPy is not charged to the student
WHERE_SECONDS = 1  # a loop inside compiled code never answers where it is

Reply = dict[str, Any]  # one that holds "status" is a failure


class Runner:
    """One worker serves every exercise, and is replaced if it hangs or dies."""

    def __init__(self, folder: Path, timeout: float) -> None:
        self.folder, self.timeout = folder.resolve(), timeout
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, request: dict[str, Any]) -> Reply:
        if self.process is None:
            self._start()
        try:
            reply = self._exchange(request, self.timeout)
        except queue.Empty:
            where = None
            with contextlib.suppress(queue.Empty):
                where = self._exchange({"where": True}, WHERE_SECONDS)
            self.close()
            message = (
                f"It was still running after {self.timeout:g} s. Look for a loop that never ends, "
                "or raise --timeout."
            )
            return {**(where or {}), "status": "timeout", "message": message}
        if reply is None:
            return {"status": "crashed", "message": f"Python itself died (status {self.close()})."}
        return reply

    def close(self) -> int | None:
        """End the worker, if there is one, and return its exit status."""
        process, self.process = self.process, None
        if process is None:
            return None
        process.kill()
        with contextlib.suppress(OSError):
            assert process.stdin
            process.stdin.close()
        return process.wait()

    def _start(self) -> None:
        # -P keeps the worker's own folder off the import path, and -B writes no __pycache__.
        worker = Path(__file__).with_name("worker.py")
        command = [sys.executable, "-P", "-B", str(worker), str(self.folder)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.replies: queue.Queue[Reply | None] = queue.Queue()
        threading.Thread(
            target=_read, args=(self.process.stdout, self.replies), daemon=True
        ).start()
        with contextlib.suppress(queue.Empty):
            if self._wait(START_SECONDS) is not None:
                return
        raise InputError(f"Cannot start the marker. Check that {sys.executable} can import NumPy.")

    def _exchange(self, request: dict[str, Any], seconds: float) -> Reply | None:
        assert self.process and self.process.stdin
        try:
            self.process.stdin.write(json.dumps(request, default=list).encode() + b"\n")
            self.process.stdin.flush()
        except OSError:
            return None
        return self._wait(seconds)

    def _wait(self, seconds: float) -> Reply | None:
        """Wait in short turns, because on Windows Ctrl-C does not break into a long one."""
        while seconds > 0.2:
            with contextlib.suppress(queue.Empty):
                return self.replies.get(timeout=0.2)
            seconds -= 0.2
        return self.replies.get(timeout=seconds)


def _read(stream: IO[bytes], replies: "queue.Queue[Reply | None]") -> None:
    """Queue each reply, then None once the worker is gone."""
    with stream, contextlib.suppress(OSError, ValueError):
        for line in stream:
            if line.startswith(b"{"):  # anything else was printed as Python started
                replies.put(json.loads(line))
    replies.put(None)
