"""The parser's process: a file on its standard input, JSON on its output."""

import json
import resource
import sys
from contextlib import suppress
from importlib import import_module

from webcluster.inputs.entries import InputError, TooManyDocuments
from webcluster.inputs.parsers import TIME_LIMIT

_MAX_MEMORY = 2**30

# The limit on processor time ends this process even if its parent is gone.
for kind, limit in ((resource.RLIMIT_AS, _MAX_MEMORY), (resource.RLIMIT_CPU, TIME_LIMIT)):
    with suppress(ValueError):  # macOS limits no memory, and a lower limit may be in force
        resource.setrlimit(kind, (limit, limit))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

try:
    answer = {"result": import_module(f"{__package__}.{sys.argv[1]}").parse(sys.stdin.buffer.read())}
except InputError as error:
    answer = {"error": str(error), "too_large": isinstance(error, TooManyDocuments)}
sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=False).encode())
