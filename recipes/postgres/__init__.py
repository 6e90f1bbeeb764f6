"""The slow-query investigation."""

import sys

if sys.version_info >= (3, 15):
    # postgast has no wheel for it, and its own build needs strlcpy, new in glibc 2.38.
    import contextlib
    import ctypes

    with contextlib.suppress(OSError):
        ctypes.CDLL("libbsd.so.0", ctypes.RTLD_GLOBAL)
