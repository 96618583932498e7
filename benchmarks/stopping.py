"""Measure how well work stops: at a time limit, and on Ctrl-C; and how soon it shows progress.

python benchmarks/stopping.py [limits] [signals] [defaults]
"""

import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import IRIS, command, main, timed

import labelings as lb

LIMIT = 2


def noise(n, d):
    rng = np.random.default_rng(0)
    return rng.standard_normal((n, d)), rng.random(n) < 0.5


def prepare():
    X, y = noise(300, 20)
    for model in (lb.Neuron(X), lb.Network(X, [8, 8])):
        model.best_fit(y, time_limit=LIMIT, rng=0)


def limits():
    """The target is the limit, a second, and a tenth."""
    layers = [64, 64], [256, 256], [8, 256, 256]  # the first two fit any labels at once
    for n, d, hidden in [*((2000, 20, hidden) for hidden in layers), (3000, 1000, None)]:
        X, y = noise(n, d)
        model = lb.Network(X, hidden) if hidden else lb.Neuron(X)
        fit, seconds = timed(model.best_fit, y, time_limit=LIMIT)
        yield (
            f"best_fit, {n} × {d}, {hidden}",
            f"{fit.errors} errors",
            seconds,
            seconds <= 1.1 * LIMIT + 1,
        )


JOBS = {
    "wide layers, fit": ((2000, 20), "lb.Network(X, [8, 256, 256]).best_fit(y, progress=True)"),
    "wide layers, draws": ((2000, 20), "lb.Network(X, [256, 256]).sample(1000, progress=True)"),
    "long searches": ((150, 4), "lb.Network(X, [4]).sample(50, method='exact', progress=True)"),
    "chain": ((500, 20), "lb.Network(X, [3]).sample(5000, method='chain', progress=True)"),
    "wide neuron, fit": ((3000, 1000), "lb.Neuron(X).best_fit(y, progress=True)"),
    "audit": ((2000, 20), "lb.audit(lb.Network(X, [64, 64]), progress=True)"),
}
SCRIPT = """
import sys, warnings, numpy as np, labelings as lb
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
X, y = rng.standard_normal({shape}), rng.random({shape}[0]) < 0.5
model = {model}
print("started", file=sys.stderr)
try:
    {call}
except KeyboardInterrupt:
    print("stopped", file=sys.stderr)
"""


def signals():
    """The longest of the waits for progress, and for Ctrl-C at three moments."""
    for name, (shape, job) in JOBS.items():
        model = job[job.rindex("lb.N") :].partition(")")[0] + ")"
        script = SCRIPT.format(shape=shape, model=model, call=job.replace(model, "model"))
        silences, waits = [], []
        for delay in (0, 1.5, 4):
            line = [sys.executable, "-c", script]
            with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
                process.stderr.readline()
                silences.append(timed(process.stderr.readline)[1])
                time.sleep(delay)
                process.send_signal(signal.SIGINT)
                stopped, wait = timed(any, (line == "stopped\n" for line in process.stderr))
                waits.append(wait if stopped else np.inf)
        met = max(silences) <= 2 and max(waits) < 1
        yield f"Ctrl-C, {name}", f"progress after {max(silences):.2f} s", max(waits), met


def defaults():
    """An audit or a report with no options ends in minutes."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(wide := Path(folder, "wide.npy"), noise(2000, 20)[0])
        page, iris = ["--output", Path(folder, "page.html")], [IRIS, "--label", "species"]
        for name, arguments, most in (
            ("audit, 2000 × 20, [64, 64]", ["audit", wide, "--hidden", "64,64"], 300),
            ("audit, iris, [5]", ["audit", *iris, "--hidden", 5], 300),
            ("report, 2000 × 20, [64, 64]", ["report", wide, "--hidden", "64,64", *page], 120),
            ("report, iris, [2]", ["report", *iris, "--hidden", 2, *page], 60),
        ):
            seconds = command(*arguments)[0]
            yield name, "", seconds, seconds <= most


if __name__ == "__main__":
    main(__doc__, limits, signals, defaults, prepare=prepare)
