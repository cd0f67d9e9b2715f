"""Starts `arcbeam serve` on a free port of the loopback address."""

import contextlib
import re
import subprocess
import sys
from typing import NamedTuple


class Server(NamedTuple):
    url: str
    process: subprocess.Popen

    def log(self):
        """Ends the server, and returns what it wrote after its address."""
        self.process.terminate()
        return self.process.communicate(timeout=60)[0]


@contextlib.contextmanager
def serving(*flags):
    command = [sys.executable, "-m", "parser", "serve", "--port=0", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            line = process.stdout.readline()
            address = re.search(r"(http://127\.0\.0\.1:\d+)/$", line)
            assert address, line + process.stdout.read()
            yield Server(address[1], process)
        finally:
            process.kill()
