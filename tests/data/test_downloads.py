import gzip
import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from seqaudit import InputError
from seqaudit.data.downloads import CACHE_VARIABLE, PublicFile, fetch, locate

CONTENT = b"word,label\nab,1\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A file on a local server, and the list of the requests that the server gets."""
    requests, packed = [], io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("data/d.csv", CONTENT)
    served = {"/d.csv": CONTENT, "/d.csv.zip": packed.getvalue()}
    served["/d.csv.blocked"] = b"\n<!DOCTYPE html><title>Access denied</title>"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200 if self.path in served else 404)
            self.end_headers()
            self.wfile.write(served.get(self.path, b""))

        def log_message(self, *_):
            pass

    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/d.csv"
        yield PublicFile("d.csv", url, hashlib.sha256(CONTENT).hexdigest(), "nobody"), requests
        server.shutdown()


def test_a_file_is_fetched_once_and_again_if_its_copy_is_damaged(served):
    file, requests = served
    assert fetch(file).read_bytes() == fetch(file).read_bytes() == CONTENT
    assert len(requests) == 1
    fetch(file).write_text("damaged")
    assert (fetch(file).read_bytes(), len(requests)) == (CONTENT, 2)


def test_a_changed_source_is_refused_and_not_kept(served, tmp_path):
    with pytest.raises(InputError, match="not the file that was expected"):
        fetch(replace(served[0], sha256="0" * 64))
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_member_of_an_archive_is_fetched_and_checked(served):
    file = replace(served[0], url=served[0].url + ".zip", member="data/d.csv")
    with pytest.raises(InputError, match="not the file that was expected"):
        fetch(replace(file, member="gone.csv"))
    assert fetch(file).read_bytes() == CONTENT


@pytest.mark.parametrize("member", [None, "data/d.csv"])
def test_an_error_page_is_not_called_a_changed_file(served, member):
    with pytest.raises(InputError, match="a web page instead of the file, as a proxy"):
        fetch(replace(served[0], url=served[0].url + ".blocked", member=member))


def test_a_malformed_proxy_setting_is_not_called_a_changed_file(served, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", "http://")
    with pytest.raises(InputError, match="InvalidProxyURL"):
        fetch(served[0])


def test_a_gzipped_copy_counts_as_the_file(served, tmp_path):
    copy = tmp_path / "d.csv.gz"
    copy.write_bytes(gzip.compress(CONTENT))
    assert locate([served[0]], [tmp_path]) == {"d.csv": copy} and served[0].is_copied_in(copy)
    copy.write_bytes(gzip.compress(CONTENT + b"more"))
    assert not served[0].is_copied_in(copy)


def test_a_missing_source_points_to_the_data_option(served):
    with pytest.raises(InputError, match=r"HTTP status 404.*give it as --data"):
        fetch(replace(served[0], url=served[0].url + ".gone"))


def test_given_data_is_used_without_a_request(served, tmp_path):
    file, requests = served
    (tmp_path / "own").mkdir()
    for name in ("own/d.csv", "renamed.csv"):
        (tmp_path / name).write_bytes(CONTENT)
    assert locate([file], [tmp_path / "own"]) == {"d.csv": tmp_path / "own/d.csv"}
    assert locate([file], [tmp_path / "renamed.csv"]) == {"d.csv": tmp_path / "renamed.csv"}
    with pytest.raises(InputError, match=r"no file named 'e\.csv'"):
        locate([file, replace(file, name="e.csv")], [tmp_path / "own"])
    assert not requests
