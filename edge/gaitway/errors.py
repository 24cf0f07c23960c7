"""Errors that users are meant to read."""

BAD_INPUT = 2  # the exit status


class GaitwayError(Exception):
    """Its message is complete: commands print it, with no traceback, and exit with status 2."""


class BadInput(GaitwayError):
    """A file, folder or value that cannot be used."""

    def __init__(self, source: object, cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = source, cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"
