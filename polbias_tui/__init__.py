"""polbias: an offline workbench that measures the political bias of language models."""

import os

# Stored estimates are dropped when this changes, so it must change whenever a number can.
__version__ = "0.2.0"

# Dependencies read these as they load, and child processes inherit them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", DO_NOT_TRACK="1")
