"""Measure the memory and the stopping of large inputs, each in a process of its own.

python benchmarks/memory.py [peak] [cap] [stopping]
"""

import json
import resource
import signal
import subprocess
import sys
import time

import numpy as np
from harness import main

import labelings as lb


def build_and_draw(n, d, size):
    X = np.random.default_rng(0).standard_normal((n, d))
    return lambda: lb.Neuron(X).sample(size, rng=0, progress=False)


def in_new_process(job, *arguments):
    line = [sys.executable, __file__, "--job", job.__name__, *map(str, arguments)]
    return json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)


def _peak(n, d):
    work, started = build_and_draw(n, d, 1000), time.perf_counter()
    work()
    return time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def peak():
    """The first run compiles, if that is still to do."""
    n, d = 1_000_000, 50
    for name in ("first", "second"):
        seconds, size = in_new_process(_peak, n, d)
        ratio = size / (8 * n * d)
        figures = f"{size / 1e6:.0f} MB, {ratio:.2f} × the data (target 5)"
        yield f"{n:,} × {d}, {name} run", figures, seconds, ratio <= 5


def _capped(megabytes):
    """The cap counts from what the process has mapped before it gets the data."""
    build_and_draw(100, 5, 10)()
    with open("/proc/self/statm") as sizes:
        cap = int(sizes.read().split()[0]) * resource.getpagesize() + megabytes * 10**6
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    work, started = build_and_draw(1_000_000, 70, 1000), time.perf_counter()
    try:
        outcome = type(work()).__name__
    except (lb.TooLarge, MemoryError) as error:
        outcome = type(error).__name__
    return time.perf_counter() - started, outcome


def cap():
    for megabytes, expected in ((800, "TooLarge"), (1600, "TooLarge"), (4000, "NeuronDraws")):
        seconds, outcome = in_new_process(_capped, megabytes)
        yield f"1,000,000 × 70 in {megabytes} MB", outcome, seconds, outcome == expected


def _longest_wait(n, d, size):
    """Python handles Ctrl-C when it would handle this signal, which comes every 20 ms."""
    work, moments = build_and_draw(n, d, size), [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: moments.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    work()
    signal.setitimer(signal.ITIMER_REAL, 0)
    return time.perf_counter() - moments[0], np.diff(moments).max()


def stopping():
    """Run it after `peak`, so that the kernels are compiled."""
    for n, d, size in ((1_000_000, 50, 1000), (3000, 1000, 1)):
        seconds, wait = in_new_process(_longest_wait, n, d, size)
        figures = f"Ctrl-C would wait {wait:.2f} s at most (target 1)"
        yield f"{n:,} × {d}, {size} draws", figures, seconds, wait <= 1


if __name__ == "__main__":
    if sys.argv[1:2] == ["--job"]:
        print(json.dumps(globals()[sys.argv[2]](*map(int, sys.argv[3:]))))
    else:
        main(__doc__, peak, cap, stopping)
