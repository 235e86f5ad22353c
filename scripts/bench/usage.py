"""Runs a script, and reports its CPU time and peak memory as usage.cjs does."""

import atexit
import os
import resource
import runpy
import sys


@atexit.register
def report():
    used = resource.getrusage(resource.RUSAGE_SELF)
    kibibytes = used.ru_maxrss // 1024 if sys.platform == "darwin" else used.ru_maxrss
    figures = (used.ru_utime * 1e6, used.ru_stime * 1e6, kibibytes)
    os.write(3, b'{"userCPUTime": %d, "systemCPUTime": %d, "maxRSS": %d}' % figures)


del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
