from pathlib import Path

import pytest

from bestk_replay.reading import Reading, read_ratings


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "ratings.csv"
        path.write_text(content, encoding="utf-8")
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda content, **options: read_ratings(saved(content), Reading(**options))


@pytest.fixture
def values(read):
    """Each item's ratings, in ascending order."""

    def values_of(content, **options):
        ratings = read(content, **options)
        every, owners = (each.repeat(ratings.counts) for each in (ratings.levels, ratings.owners))
        return {name: every[owners == i].tolist() for i, name in enumerate(ratings.names)}

    return values_of


@pytest.fixture(scope="session")
def files():
    """Small made-up files, each in the form of some tool's export."""
    return Path(__file__).parent / "files"
