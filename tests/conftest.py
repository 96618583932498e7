import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture
def command():
    """Run `labelings` in a new process, from the project's root."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "labelings", *map(str, arguments)]
        return subprocess.run(line, capture_output=True, text=True, cwd=ROOT, **options)

    return run
