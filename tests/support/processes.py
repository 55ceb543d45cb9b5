"""Child processes that tests and benchmarks start, and always end."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from itertools import cycle

# Below the range from which the system gives out ports, so that nothing takes one before its server starts.
_PORTS = range(20_000, 32_000)
_PORTS_A_PROCESS = 500


def _own_ports():
    """A block of ports, which this process holds by binding its first number for UDP, which no test uses."""
    for first in _PORTS[::_PORTS_A_PROCESS]:
        with socket.socket(type=socket.SOCK_DGRAM) as claim, suppress(OSError):
            claim.bind(("127.0.0.1", first))
            yield from cycle(range(first, first + _PORTS_A_PROCESS))


_ports = _own_ports()


def free_port():
    while True:
        port = next(_ports)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def eventually(condition, seconds=60, what="the condition"):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{what} was not met in {seconds} s"
        time.sleep(0.03)
    return value


class Process:
    """A command that can be killed and started again. Its output goes to `log`."""

    def __init__(self, command, log, ready=lambda: True, **popen):
        self.command, self.log, self._ready, self._popen = [str(part) for part in command], log, ready, popen
        self.child = None

    @property
    def pid(self):
        return self.child.pid

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def start(self, wait=True):
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._popen,
            )
        if wait:
            self.wait_until_ready()
        return self

    def wait_until_ready(self):
        def ready():
            assert self.child.poll() is None, f"{self.command} exited:\n{self.output}"
            return self._ready()

        eventually(ready, what=f"the start of {self.command}")

    def stop(self, how=signal.SIGTERM):
        """Signals the process alone, as an operator or the kernel would, and returns its exit code."""
        self.child.send_signal(how)
        try:
            return self.child.wait(30)
        except subprocess.TimeoutExpired:
            self.close()
            raise

    def kill(self):
        return self.stop(signal.SIGKILL)

    def close(self):
        """Ends it along with whatever it started."""
        if self.child:
            with suppress(ProcessLookupError):
                os.killpg(self.child.pid, signal.SIGKILL)
            self.child.wait()
