"""Errors that are shown to the user as one line."""

from collections.abc import Iterator
from contextlib import contextmanager


class PlumewatchError(Exception):
    """A failure whose message names the thing and the cause, and holds no secret."""


class BadInput(PlumewatchError, ValueError):
    """The content is wrong: trying again will not help."""


class Unreachable(PlumewatchError):
    """A camera, broker or server did not answer: trying again may help."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PlumewatchError(
            f"{error.name} is not installed; this command needs the '{extra}' extra: "
            f"in the Plumewatch folder, run pip install '.[{extra}]'"
        ) from error
