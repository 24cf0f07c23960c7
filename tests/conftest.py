from pathlib import Path

import gaitway  # noqa: F401  (turns onnxruntime's telemetry off before any test imports it)

pytest_plugins = [f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/*.py"))]
