"""The program's exit statuses become these exceptions."""

from icsim._result import Result


class IcsimError(Exception):
    """The program failed, or could not be started."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        #: A sweep in which only some points failed leaves the others here.
        self.result = result


class InputError(IcsimError):
    """The input is wrong. The message names the file, the line and the fix."""


class CannotFinishError(IcsimError):
    """The simulated system cannot finish, because of a deadlock, a partition or an overflow."""


class IcsimWarning(UserWarning):
    """The program warned of something, such as a model that does not fit in memory."""
