"""From labelled data to an int8 bundle, and its evaluation."""

import os

# Both libraries report usage unless told otherwise before they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
