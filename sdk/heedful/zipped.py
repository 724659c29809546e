"""What a zip's entries will unpack to, known before any is read."""

import zipfile
from collections.abc import Collection


def unzipped_size(entries: Collection[zipfile.ZipInfo]) -> int:
    """Python holds deflate to the stated size, but would unpack a bzip2 or LZMA bomb in memory."""
    if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
        raise zipfile.BadZipFile("it is not compressed with deflate")
    return sum(entry.file_size for entry in entries)
