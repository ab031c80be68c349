"""What a video file's header says of its picture. The page has the last word on it."""

from __future__ import annotations

import re
import struct
from pathlib import Path
from typing import BinaryIO

import attrs

#: The most of a header that is read.
_HEAD_BYTES = 4_000_000
#: Codecs that many raters' browsers lack, by their marks in MP4, QuickTime and Ogg files.
_RARE = {
    "Theora": rb"\x80theora",
    "ProRes": rb"stsd.{12}ap(c[hnso]|4[hx])",
    "MPEG-4 Part 2": rb"stsd.{12}mp4v",
    "HEVC": rb"stsd.{12}(hvc1|hev1)",
}
#: The marks of a track in MP4 or QuickTime, in WebM, and in Ogg.
_PICTURE = rb"hdlr.{8}vide|\x86.V_|\x80theora|OVP80"
_SOUND = rb"hdlr.{8}soun|\x86.A_|\x01vorbis|OpusHead"


@attrs.frozen
class Tracks:
    #: Recorders often put sound alone in an .mp4 or a .webm.
    sound_only: bool = False
    rare_codec: str = ""


def read_tracks(path: Path) -> Tracks:
    with path.open("rb") as file:
        head = _movie_box(file) if path.suffix.lower() not in (".webm", ".ogv") else file.read(8192)

    def has(mark: bytes) -> bool:
        return re.search(mark, head, re.DOTALL) is not None

    sound_only = has(_SOUND) and not has(_PICTURE) and len(head) < _HEAD_BYTES
    return Tracks(sound_only, next((name for name, mark in _RARE.items() if has(mark)), ""))


def _movie_box(file: BinaryIO) -> bytes:
    """The part of an MP4 or QuickTime file that describes its tracks. It may come last."""
    start, end = 0, file.seek(0, 2)
    while start + 16 <= end:
        file.seek(start)
        size, name, long_size = struct.unpack(">I4sQ", file.read(16))
        size = long_size if size == 1 else size
        if size < 8:
            break
        if name == b"moov":
            return file.read(min(size, _HEAD_BYTES))
        start += size
    return b""
