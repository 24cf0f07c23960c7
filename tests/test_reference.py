import runpy
from pathlib import Path

REFERENCE = Path(__file__).parents[1] / "docs/reference"


def test_the_reference_is_current():
    for name, text in runpy.run_path(str(REFERENCE / "generate.py"))["pages"]().items():
        assert (REFERENCE / name).read_text() == text, "run: python docs/reference/generate.py"
