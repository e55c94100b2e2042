"""The library's statuses as exceptions, and its warnings as Python's."""


class Error(Exception):
    """Any failure of the library. The message names the file, the place and the cause."""


class UsageError(Error, ValueError):
    """The call makes no sense."""


class InputError(Error):
    """A file's content is wrong."""


class FileError(Error, OSError):
    """The operating system refused, mostly to read or write a file."""


class OutOfMemoryError(Error, MemoryError):
    """Host memory ran out."""


class DeviceError(Error):
    """No device can do it."""


class CancelledError(Error):
    """The render was cancelled."""


class RenderWarning(UserWarning):
    """Content that is left out, a black picture, or a device that has dropped out."""


BY_STATUS: dict[int, type[Error]] = {
    1: UsageError,
    2: InputError,
    3: FileError,
    4: OutOfMemoryError,
    5: DeviceError,
    6: CancelledError,
}

for _class in (Error, RenderWarning, *BY_STATUS.values()):
    _class.__module__ = __package__ or __name__
