"""How a command ends when it can't do its work."""

import shlex
from enum import IntEnum

import click

from webcluster.outline import printable


class Exit(IntEnum):
    JOB_FAILED = 1
    BAD_INPUT = 2  # click's own code for a wrong option
    NO_SERVICE = 3
    SKIPPED = 4
    INTERRUPTED = 130


class Failure(click.ClickException):
    def __init__(self, code: Exit, message: str) -> None:
        super().__init__(printable(message))
        self.exit_code = int(code)  # type: ignore[misc]  # click reads it from the instance


def refusal(detail: str, field: str | None = None, choices: list[str] | None = None) -> Failure:
    """With the option that settles an ambiguous file."""
    advice = f" For example: --field {shlex.quote(f'{field}={choices[0]}')}" if field and choices else ""
    return Failure(Exit.BAD_INPUT, f"{detail.rstrip('.')}.{advice}")
