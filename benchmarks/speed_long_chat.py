"""One long chat, in a process that imports only the SDK. `speed_scale.py` runs this."""

import json
import re
import sys
import time
from pathlib import Path

from heedful import Detector

detector, first = Detector.load(*sys.argv[1:]), []
for count, line in enumerate(sys.stdin, 1):
    detector.conversation("long").received(text := json.loads(line), id=count)
    if count <= 1000:
        first.append(text)

# The same messages, turn by turn, in the long chat and in a new one.
seconds = {"new": 0.0, "long": 0.0}
for id, text in enumerate(first, count + 1):
    for name in sorted(seconds, reverse=id % 2 == 0):
        start = time.process_time()
        detector.conversation(name).received(text, id=id)
        seconds[name] += time.process_time() - start
ratio = seconds["long"] / seconds["new"]
print(f"after {count:,} messages, one costs {ratio:.2f} of what it does in a new chat")

# Not `ru_maxrss`, which would count what the parent held when it started this process.
kibibytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
print(f"peak memory: {int(kibibytes) * 1024 / 1e6:.0f} MB")
