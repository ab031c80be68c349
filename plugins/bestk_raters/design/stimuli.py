"""What raters are shown, and the table that lists it for each item."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import attrs

from bestk_framework import InputError
from bestk_reading.tables import read_table, tidy

from .roles import holds_roles, read_role
from .tracks import Tracks, read_tracks

MEDIA_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
    ".aac": "audio/aac",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".mp3": "audio/mpeg",
    ".oga": "audio/ogg",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".wav": "audio/wav",
    ".m4v": "video/mp4",
    ".mov": "video/quicktime",
    ".mp4": "video/mp4",
    ".ogv": "video/ogg",
    ".webm": "video/webm",
}
#: Enough of a file to notice that it was replaced, without reading hours of video at each start.
_SAMPLED_BYTES = 65_536
_COLUMNS = ("item", "text", "media", "content", "reference", "role")


@attrs.frozen
class Stimulus:
    """A text, a media file, or a media file with a text beside it."""

    #: Equal for stimuli that are the same to a rater, wherever they are listed.
    key: str
    text: str
    #: The file as the user named it, and where it is.
    media: str = ""
    path: Path | None = None
    #: Changes when the file does.
    digest: str = ""
    tracks: Tracks = attrs.Factory(Tracks)

    @classmethod
    def of(cls, text: str, media: str, folder: Path, place: str) -> Stimulus:
        """`media` is relative to `folder`. `place` is how an error names the row."""
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        media = media.replace("\\", "/")
        if not media:
            if not text:
                raise InputError(f"{place} has no text and no media. Fill one in, or remove it.")
            return cls(_hash(text, ""), text)
        if "://" in media:
            raise InputError(
                f'{place}: "{media}" is a web address, which would show raters its name. '
                "Download the file and give its path."
            )
        path = folder / media
        if path.suffix.lower() not in MEDIA_TYPES:
            raise InputError(
                f'{place}: "{media}" is no image, audio or video that browsers play. '
                f"Convert it to one of {', '.join(MEDIA_TYPES)}."
            )
        try:
            with path.open("rb") as file:
                start, size = file.read(_SAMPLED_BYTES), file.seek(0, 2)
            is_video = MEDIA_TYPES[path.suffix.lower()].startswith("video")
            tracks = read_tracks(path) if is_video else Tracks()
        except OSError as error:
            raise InputError(
                f'{place}: the media file "{media}" cannot be read: {error.strerror}. '
                f"Paths start from {folder}."
            ) from error
        if not size:
            raise InputError(f'{place}: the media file "{media}" is empty. Export it again.')
        digest = f"{size}:{hashlib.sha256(start).hexdigest()}"
        return cls(_hash(text, Path(media).as_posix()), text, media, path, digest, tracks)

    @classmethod
    def in_cell(
        cls, cell: str, folder: Path, place: str, among_texts: bool = False
    ) -> Stimulus | None:
        """A media file if the cell names one, and else a text.

        A cell that only ends like a file's name is a text if it is a sentence, or `among_texts`.
        Otherwise it is a file that is missing.
        """
        if not cell:
            return None
        if os.path.isfile(folder / cell):
            return cls.of("", cell, folder, place)
        if among_texts or not _is_like_a_file(cell):
            return cls.of(cell, "", folder, place)
        try:
            return cls.of("", cell, folder, place)
        except InputError as error:
            raise InputError(f"{error} If it is a text, put it in quotation marks: “…”.") from error

    @property
    def label(self) -> str:
        """How the export names it."""
        return " | ".join(filter(None, [self.media, self.text]))

    @property
    def media_type(self) -> str:
        return MEDIA_TYPES[self.path.suffix.lower()] if self.path else ""

    @property
    def kind(self) -> str:
        """text, image, audio or video."""
        return "audio" if self.tracks.sound_only else self.media_type.partition("/")[0] or "text"


@attrs.frozen
class Shown:
    """A task's stimuli, in the order to show them."""

    stimuli: Sequence[Stimulus]
    reference: Stimulus | None = None


def _is_like_a_file(cell: str) -> bool:
    """Not if four or more words stand before any slash or digit: "Save the picture as a.png"."""
    opening = re.split(r"[/\\\d]", cell, maxsplit=1)[0]
    return Path(cell).suffix.lower() in MEDIA_TYPES and len(opening.split()) < 4


def _are_texts(cells: set[str], folder: Path) -> bool:
    """Whether a column of references holds texts, and no file."""
    has_file = any(os.path.isfile(folder / cell) for cell in cells)
    return not has_file and 2 * sum(map(_is_like_a_file, cells)) <= len(cells)


def codec_notes(stimuli: Iterable[Stimulus | None]) -> list[str]:
    rare = {
        each.media: each.tracks.rare_codec for each in stimuli if each and each.tracks.rare_codec
    }
    if not rare:
        return []
    file, codec = next(iter(rare.items()))
    return [
        f'Warning: many browsers show no picture for {codec} video, as in "{file}" (files like it: '
        f"{len(rare):,}). Their raters can only skip. Convert to H.264 in .mp4, or VP9 in .webm."
    ]


@attrs.define
class Content:
    """What the items are compared on, such as one sentence that each voice speaks."""

    #: Only the items that have this content.
    stimuli: dict[str, list[Stimulus]] = attrs.Factory(dict)
    #: Shown beside them, and never rated.
    reference: Stimulus | None = None
    #: Those of the items that have a role.
    on_every_screen: dict[str, list[Stimulus]] = attrs.Factory(dict)


class Items:
    """Each item's stimuli. An item with a role is not among `stimuli`: it cannot be selected."""

    def __init__(
        self,
        stimuli: Mapping[str, Sequence[Stimulus]],
        contents: Mapping[str, Content],
        notes: Sequence[str],
        roles: Mapping[str, str],
    ) -> None:
        #: By name. A table that names none has the one content "".
        self.contents = contents
        self.stimuli = stimuli
        self.notes, self.roles = notes, roles
        self.by_key = {each.key: each for listed in stimuli.values() for each in listed}
        self.content_of = {
            each.key: name
            for name, content in contents.items()
            for listed in content.stimuli.values()
            for each in listed
        }
        #: The items that list a stimulus. Two systems may well give the same translation.
        self.owners: dict[str, list[str]] = defaultdict(list)
        for item, listed in stimuli.items():
            for each in listed:
                self.owners[each.key].append(item)
        for content in contents.values():
            for listed in content.on_every_screen.values():
                self.by_key |= {each.key: each for each in listed}

    def fingerprint(self) -> str:
        """Of the stimuli alone. The same for any order of the rows."""
        rows = [(item, s.key, s.digest) for item, listed in self.stimuli.items() for s in listed]
        return _hash(*sorted(rows))

    def contents_fingerprint(self) -> str:
        """Of which stimuli go together, and with which reference."""
        rows = [
            (name, item, each.key, *((r.key, r.digest) if (r := content.reference) else ()))
            for name, content in self.contents.items()
            for item, listed in content.stimuli.items()
            for each in listed
        ]
        rows += [
            (name, item, each.key, each.digest, self.roles[item])
            for name, content in self.contents.items()
            for item, listed in content.on_every_screen.items()
            for each in listed
        ]
        return _hash(*sorted(rows))

    def unevenly_drawn(self) -> list[str]:
        """Items whose stimuli are not all equally likely, as raters may have met some elsewhere."""
        return [
            item
            for item, listed in self.stimuli.items()
            if len(listed) > 1 and any(len(self.owners[each.key]) > 1 for each in listed)
        ]


def read_items(path: Path, references: bool = False) -> Items:
    """`references` is whether the study's screen shows them."""
    table, folder = read_table(path, column="item"), path.absolute().parent
    columns = {name: column for name in _COLUMNS if (column := table.find(name)) is not None}
    if "item" not in columns or not columns.keys() & {"text", "media"}:
        found = ", ".join(f'"{name}"' for name in table.header[:20])
        raise InputError(
            f'{table.name} needs a column "item", and a column "text" or "media". '
            f"Its columns are {found}. Rename them in the header."
        )
    notes = list(table.notes)
    if not references and columns.pop("reference", None) is not None:
        notes.append(
            'The column "reference" is not shown. To show it, put screen = "side-by-side" or '
            'screen = "choice" in the study file.'
        )
    if "role" in columns and not holds_roles({cells[columns["role"]] for _, cells in table}):
        del columns["role"]
        notes.append('The column "role" names no anchor and no hidden reference, and is not used.')
    roles: dict[str, str] = {}
    stimuli: dict[str, dict[str, Stimulus]] = defaultdict(dict)
    contents: dict[str, Content] = defaultdict(Content)
    met: set[tuple[str, str, str]] = set()
    repeats = 0
    sources = {cells[columns["reference"]] for _, cells in table if "reference" in columns}
    among_texts = _are_texts(sources - {""}, folder)
    for line, cells in table:
        if all(tidy(cells[column]) == table.header[column] for column in columns.values()):
            continue  # the header again, where two tables were joined
        row = dict.fromkeys(_COLUMNS, "") | {name: cells[c] for name, c in columns.items()}
        item, place = tidy(row["item"]), table.place(line)
        if not item:
            raise InputError(f'{place} has nothing under "item". Name the item on every row.')
        if (role := read_role(row["role"], place)) and roles.setdefault(item, role) != role:
            raise InputError(f'{place} gives "{item}" another role than an earlier row. Keep one.')
        stimulus = Stimulus.of(row["text"], row["media"], folder, place)
        stimuli[item][stimulus.key] = stimulus
        # Without a name for the content, the rows that share a reference go together.
        name = tidy(row["content" if "content" in columns else "reference"])
        content = contents[name]
        _refer(content, Stimulus.in_cell(row["reference"], folder, place, among_texts), place)
        if (name, item, stimulus.key) in met:
            repeats += 1
        else:
            met.add((name, item, stimulus.key))
            content.stimuli.setdefault(item, []).append(stimulus)
    count = sum(map(len, stimuli.values()))
    matched = f" on {len(contents):,} contents" * (len(contents) > 1)
    summary = f"Read {len(stimuli):,} items with {count:,} stimuli{matched} from {table.name}."
    if repeats:
        notes.append(f"Rows that repeat an earlier one, and were skipped: {repeats:,}.")
    by_item = {item: list(listed.values()) for item, listed in stimuli.items()}
    listed = [each for of_item in by_item.values() for each in of_item]
    _set_apart(roles, by_item, contents, table.name)
    if partial := [name for name, each in contents.items() if len(each.stimuli) < len(by_item)]:
        lacking = next(item for item in by_item if item not in contents[partial[0]].stimuli)
        notes.append(
            f'Contents that some items lack: {len(partial):,}. "{lacking}" has no row with '
            f'"{partial[0][:60]}", for one. If it should, check the spelling.'
        )
    notes += codec_notes([*listed, *(content.reference for content in contents.values())])
    return Items(by_item, dict(contents), [summary, *notes], roles)


def _set_apart(
    roles: Mapping[str, str],
    by_item: dict[str, list[Stimulus]],
    contents: Mapping[str, Content],
    table: str,
) -> None:
    for item, role in roles.items():
        del by_item[item]
        for name, content in contents.items():
            if item not in content.stimuli:
                raise InputError(
                    f'{table}: the {role} "{item}" is on every screen, so it needs a row with the '
                    f'content "{name[:60]}". Add one, or check the spelling.'
                )
            content.on_every_screen[item] = content.stimuli.pop(item)
    if bare := [name for name, content in contents.items() if not content.stimuli]:
        raise InputError(
            f'{table}: on the content "{bare[0][:60]}" every item has a role, so there is nothing '
            'to compare. Leave "role" empty for the items that can be selected.'
        )


def _refer(content: Content, reference: Stimulus | None, place: str) -> None:
    """One of a content's rows is enough to give its reference."""
    if reference and content.reference not in (None, reference):
        raise InputError(
            f'{place} has another reference than an earlier row with the same "content". '
            "Give each content one reference, or give these rows different contents."
        )
    content.reference = content.reference or reference


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
