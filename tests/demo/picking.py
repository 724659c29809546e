"""The app, with mocks for Android's file picker. It answers twice, as after a double tap."""

import os
import sys
import threading
from importlib import reload
from pathlib import Path
from unittest.mock import MagicMock

from heedful_demo import launch

FOLDER = Path(os.environ["FOLDER"])


def open_export():
    assert threading.current_thread() is not threading.main_thread()
    return os.open(FOLDER / "export", os.O_RDONLY)


def answer(on_activity_result):
    for _ in range(2):
        on_activity_result(1, -1, MagicMock())


launch.configure((360, 640))
app = launch.load(FOLDER / "data")

android = MagicMock()
android.activity.bind = answer
android.mActivity.getCacheDir().getAbsolutePath.return_value = FOLDER / "cache"
resolver = android.mActivity.getContentResolver()
resolver.query().getString.return_value = "chat.txt"
resolver.openFileDescriptor().detachFd = open_export
sys.modules.update(android=android, jnius=MagicMock(JavaException=LookupError))
sys.modules["kivy.utils"].platform = "android"
reload(sys.modules["heedful_demo.phone"]).covered = lambda: (0, 0)
app.run()
