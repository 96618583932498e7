"""What the benchmarks share. A part yields rows of a name, figures, seconds and a verdict."""

import os
import subprocess
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_info, threadpool_limits

import labelings as lb

ROOT = Path(__file__).parent.parent
IRIS = ROOT / "examples" / "iris.csv"


def timed(work, *arguments, **options):
    started = time.perf_counter()
    result = work(*arguments, **options)
    return result, time.perf_counter() - started


def warm(work, repeats=3):
    """The result, and the least time of several runs after one that compiles."""
    result = work()
    return result, min(timed(work)[1] for _ in range(repeats))


def command(*arguments, **environment):
    """The seconds, the peak megabytes and the standard error of a run of `labelings`."""
    line = [sys.executable, "-m", "labelings", *map(str, arguments)]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    started = time.perf_counter()
    with subprocess.Popen(line, env=os.environ | environment, **streams) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(messages)
    return time.perf_counter() - started, usage.ru_maxrss / 1000, messages


def public_data(name, **options):
    """A table from the folder that LABELINGS_DATA names, or None if it is not there."""
    path = Path(os.environ.get("LABELINGS_DATA", "data"), name)
    if not path.exists():
        print(f"Skipped {name}: put it in the folder that LABELINGS_DATA names.")
        return None
    return lb.read(path, **{"label": -1, **options})


def main(usage, *parts, prepare=lambda: None):
    """Run the parts that the command line names, and exit with 1 if a target is missed."""
    by_name = {part.__name__: part for part in parts}
    chosen = sys.argv[1:] or list(by_name)
    if not set(chosen) <= set(by_name):
        sys.exit(usage)
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    print(f"{os.cpu_count()} cores; BLAS on one thread, with kernels for {', '.join(kernels)}")
    missed = False
    with threadpool_limits(1):
        prepare()
        for part in chosen:
            for name, figures, seconds, met in by_name[part]():
                verdict = "" if met is None else "met" if met else "MISSED"
                print(f"{name:<34}{seconds:9.4g} s  {verdict:<7}{figures}", flush=True)
                missed |= verdict == "MISSED"
    sys.exit(int(missed))
