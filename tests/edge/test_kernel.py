"""The kernel cache, across processes."""

import subprocess
import sys

import pytest

SOURCES = {
    "constants.py": "OFFSET = 10\n",
    "callee.py": """
from constants import OFFSET
from gaitway.kernel import kernel

@kernel
def get_value():
    return OFFSET + 1
""",
    "caller.py": """
from callee import get_value
from gaitway.kernel import kernel

@kernel
def double_value():
    return 2 * get_value()

print(double_value(), sum(double_value.stats.cache_hits.values()))
""",
}

DESCRIBE_KERNELS = """
import gaitway.methods.metric.slices, gaitway.vision.room, gaitway.vision.corridor, gaitway.simulator, gc
import gaitway_trainer.fitting.metric, gaitway.methods.angles, gaitway.methods.energy, gaitway.daemon.view
from gaitway.kernel import ForgivingCache, describe_dependency
functions = [cache._py_func for cache in gc.get_objects() if type(cache) is ForgivingCache]
print(*sorted(repr(list(describe_dependency(function, set()))) for function in functions), sep="\\n")
"""


def run_python(*arguments, cwd=None):
    return subprocess.run(
        [sys.executable, "-B", *arguments], cwd=cwd, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(
    ("file_name", "old_text", "new_text", "expected_value"),
    [("callee.py", "+ 1", "+ 5", 30), ("constants.py", "10", "20", 42)],
)
def test_edit_in_another_file_recompiles_the_caller(tmp_path, file_name, old_text, new_text, expected_value):
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source)
    assert [run_python("caller.py", cwd=tmp_path) for _ in range(2)] == ["22 0\n", "22 1\n"]
    (tmp_path / file_name).write_text(SOURCES[file_name].replace(old_text, new_text))
    assert run_python("caller.py", cwd=tmp_path) == f"{expected_value} 0\n"


def test_cache_keys_are_equal_in_every_process():
    first_keys, second_keys = (run_python("-c", DESCRIBE_KERNELS).splitlines() for _ in range(2))
    assert len(first_keys) > 40
    assert first_keys == second_keys
