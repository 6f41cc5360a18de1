"""The one exception for every expected refusal or failure."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from inkstand.core.base.i18n import _


class InkstandError(Exception):
    """`code` is for programs. `message` says what was wrong, what changed and what to do next."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message

    @property
    def data(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}


_OS_CODES = {
    errno.ENOENT: "not_found",
    errno.ENOTDIR: "not_found",
    errno.ENOSPC: "disk_full",
    errno.EDQUOT: "disk_full",
    errno.EFBIG: "disk_full",
}


@contextmanager
def os_errors(action: str) -> Iterator[None]:
    """Report an OSError as `action`, such as "Cannot read a.md", and the system's reason."""
    try:
        yield
    except OSError as error:
        message = _("{action}: {reason}.", action=action, reason=error.strerror or error)
        raise InkstandError(_OS_CODES.get(error.errno or 0, "io_error"), message) from error
