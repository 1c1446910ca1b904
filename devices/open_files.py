import contextlib
import sys


def allow_many_sockets() -> None:
    """Each phone and each parked monitor is an open file, and the usual soft limit is 1,024. Windows has none."""
    if sys.platform == "win32":
        return
    import resource

    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        # macOS calls its hard limit infinite, and refuses to go that far.
        resource.setrlimit(resource.RLIMIT_NOFILE, (24_576 if hard == resource.RLIM_INFINITY else hard, hard))
