"""From labelled data to an int8 bundle, and its evaluation."""

import logging
import os

# Both libraries report usage unless told otherwise before they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Importing torchao warns of GPU kernels and enums that nothing here uses.
for _noisy in ("torchao", "torch.utils._pytree"):
    logging.getLogger(_noisy).addFilter(lambda record: record.levelno >= logging.ERROR)
