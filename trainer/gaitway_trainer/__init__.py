"""The offline trainer: fits models from enrolled walks, and exports them for the unit."""

import gaitway  # noqa: F401  (turns onnxruntime's telemetry off before anything imports it)
