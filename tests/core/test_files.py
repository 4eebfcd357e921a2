import gzip

import pytest

from seqaudit.core.errors import InputError
from seqaudit.core.files import parse_json, read_text, write_atomically
from seqaudit.core.shares import wilson_interval


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "t").write_bytes(f"café{ending}naïve{ending}".encode(encoding))
    assert read_text(tmp_path / "t") == "café\nnaïve\n"


@pytest.mark.parametrize("text", ["a\nb\n\u2192\n", "word,logit\na,\u22120.0431\nb,1.0\n"])
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path, text):
    (tmp_path / "t").write_bytes(text.encode())
    assert read_text(tmp_path / "t") == text


def test_gzip_is_unpacked_within_the_limit(tmp_path, monkeypatch):
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"ab\n" * 1000))
    assert read_text(tmp_path / "t.gz") == "ab\n" * 1000
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"ab\n" * 1000)[:-12])
    with pytest.raises(InputError, match="cannot be read"):
        read_text(tmp_path / "cut.gz")
    monkeypatch.setattr("seqaudit.core.files.MAX_TEXT_BYTES", 500)
    with pytest.raises(InputError, match="over the limit"):
        read_text(tmp_path / "t.gz")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_atomically(tmp_path / "t", "old")
    with pytest.raises(UnicodeError):
        write_atomically(tmp_path / "t", "\ud800")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("t", "old")]


def test_deep_json_is_refused():
    with pytest.raises(InputError, match="nested too deeply"):
        parse_json("[" * 200_000, "x")


def test_wilson_interval_matches_scipy():
    from scipy.stats import binomtest

    for successes, trials in [(0, 10), (7, 10), (400, 400)]:
        expected = binomtest(successes, trials).proportion_ci(method="wilson")
        assert wilson_interval(successes, trials) == pytest.approx(tuple(expected), abs=1e-6)
