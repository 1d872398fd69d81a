import subprocess
import sys
from pathlib import Path


def test_damaged_input_gives_only_bad_input_within_the_caps():
    run = subprocess.run(
        [sys.executable, Path(__file__).with_name("fuzz.py")], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("of 1000 refused") == 7
