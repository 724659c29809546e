"""What the app asks of Android, and what a desktop does in its place."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from kivy.clock import mainthread
from kivy.core.clipboard import Clipboard
from kivy.core.window import Window
from kivy.uix.vkeyboard import VKeyboard
from kivy.utils import platform

ANDROID = platform == "android"
_PICK, _RESULT_OK = 1, -1

if ANDROID:
    from android import activity, mActivity
    from jnius import JavaException, autoclass, cast

    Intent, Rect = autoclass("android.content.Intent"), autoclass("android.graphics.Rect")
    String, Uri = autoclass("java.lang.String"), autoclass("android.net.Uri")
    _COPIES = Path(mActivity.getCacheDir().getAbsolutePath(), "picked")
    shutil.rmtree(_COPIES, ignore_errors=True)  # a chat is left there if the app dies reading it


def covered() -> tuple[float, float]:
    """Pixels hidden at the top and the bottom of the window, by system bars and the keyboard."""
    if not ANDROID:
        docked = [w.height * w.scale for w in Window.children if isinstance(w, VKeyboard)]
        return 0, max(docked, default=0)
    # Window.keyboard_height is always 0 on Android, and Android 15 draws apps under its bars.
    free, corner, surface = Rect(), [0, 0], mActivity.getLayout()
    surface.getWindowVisibleDisplayFrame(free)
    surface.getLocationOnScreen(corner)
    return max(free.top - corner[1], 0), max(corner[1] + surface.getHeight() - free.bottom, 0)


def share(text: str) -> bool:
    """Let the user choose who gets `text`. False if it could only be put on the clipboard."""
    if not ANDROID:
        return _copy(text)
    intent = Intent(Intent.ACTION_SEND).setType("text/plain")
    # Given a str, pyjnius picks String(char[]), which cuts each emoji to 16 bits.
    body = String(text.encode(), "UTF-8")
    intent.putExtra(Intent.EXTRA_TEXT, cast("java.lang.CharSequence", body))
    return _start(Intent.createChooser(intent, cast("java.lang.CharSequence", String(""))), text)


def dial(number: str) -> bool:
    """Open the dialler, which needs no permission because the user presses Call."""
    if not ANDROID:
        return _copy(number)
    return _start(Intent(Intent.ACTION_DIAL, Uri.fromParts("tel", number, None)), number)


def pick_file(then: Callable[[AbstractContextManager[Path]], None]) -> None:
    """Android's file picker. The file may be in a cloud, so enter it off the UI thread."""

    @mainthread
    def picked(request: int, result: int, uri: str | None) -> None:
        activity.unbind(on_activity_result=listener)
        if request == _PICK and result == _RESULT_OK and uri:
            then(_private_copy(uri))

    def listener(request: int, result: int, intent: Any) -> None:
        picked(request, result, intent and intent.getDataString())

    activity.bind(on_activity_result=listener)
    intent = Intent(Intent.ACTION_OPEN_DOCUMENT).addCategory(Intent.CATEGORY_OPENABLE)
    mActivity.startActivityForResult(intent.setType("*/*"), _PICK)


def leave() -> None:
    if ANDROID:
        mActivity.moveTaskToBack(True)


@contextmanager
def _private_copy(uri: str) -> Iterator[Path]:
    resolver, address = mActivity.getContentResolver(), Uri.parse(uri)
    try:
        cursor = resolver.query(address, None, None, None, None)
        cursor.moveToFirst()
        name = cursor.getString(cursor.getColumnIndex("_display_name")) or "chat"
        cursor.close()
        descriptor = resolver.openFileDescriptor(address, "r").detachFd()
    except (JavaException, AttributeError) as error:  # a provider that crashed gives null
        raise OSError("That file cannot be opened. Save it on the phone first.") from error
    _COPIES.mkdir(parents=True, exist_ok=True)
    with os.fdopen(descriptor, "rb") as source, tempfile.TemporaryDirectory(dir=_COPIES) as folder:
        copy = Path(folder, Path(name).name)
        with copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield copy


def _start(intent: Any, text: str) -> bool:
    try:
        mActivity.startActivity(intent)
    except JavaException:  # a tablet may have no dialler
        return _copy(text)
    return True


def _copy(text: str) -> bool:
    Clipboard.copy(text)
    return False
