"""Where python-for-android starts. stage.py copies it beside the SDK and the demo."""

import os
from pathlib import Path

from heedful_demo import launch

launch.configure()
app = launch.load(Path(os.environ["ANDROID_PRIVATE"], "data"), runtime="android")
# Loading ran the encoder's known-answer test. smoke.sh waits for this line in logcat.
app.bind(on_start=lambda _: print("heedful is ready", flush=True))
app.run()
