"""The slow-query investigation."""

import sys

if sys.version_info >= (3, 15):
    # postgast has no wheel for it, and its own build needs a strlcpy, which glibc before 2.38 lacks.
    import contextlib
    import ctypes

    with contextlib.suppress(OSError):
        ctypes.CDLL("libbsd.so.0", ctypes.RTLD_GLOBAL)
