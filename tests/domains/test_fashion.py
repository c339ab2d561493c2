import gzip
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

import plansight as ps
from plansight.domains.pictures import fashion, sprites


@pytest.fixture
def files(tmp_path):
    """A small set in the real format, in which each image has its own shade. Returns the folder and the checksums."""
    (folder := tmp_path / "served").mkdir()
    checksums = {}
    for part, shades in ("train", range(1, 101)), ("t10k", range(101, 131)):
        images = np.array(shades, np.uint8)[:, None, None] * np.ones((28, 28), np.uint8)
        for name, array in ("images-idx3", images), ("labels-idx1", np.arange(len(images), dtype=np.uint8) % 10):
            data = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes() + array.tobytes()
            (folder / f"{part}-{name}-ubyte.gz").write_bytes(gzip.compress(data))
            checksums[f"{part}-{name}-ubyte"] = hashlib.sha256(data).hexdigest()
    return folder, checksums


@pytest.fixture
def served(files, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=files[0]))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fashion, "URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(fashion, "DEBIAN", tmp_path / "absent")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    yield tmp_path / "cache/fashion-mnist"
    server.shutdown()
    server.server_close()


def test_each_split_has_its_own_images(files):
    loaded = sprites.open_sprites(files[0])
    for size in 4, 20:
        shades = {
            s: [loaded.sprite(0, s, n, size).getpixel((2, 2)) for n in range(loaded.count(0, s))]
            for s in sprites.SPLITS
        }
        assert shades == {"train": list(range(2, 92, 10)), "validation": [92], "test": [102, 112, 122]}


def test_the_download_is_checked_and_kept(files, served, monkeypatch):
    with pytest.raises(ps.InputError, match="right checksum"):
        fashion.load(fashion.find())
    assert not served.exists()
    monkeypatch.setattr(fashion, "CHECKSUMS", files[1])
    assert len(fashion.load(fashion.find())["test"][0]) == 3
    for path in files[0].iterdir():
        path.unlink()
    assert len(fashion.load(fashion.find())["test"][0]) == 3
    next(served.iterdir()).unlink()
    with pytest.raises(ps.InputError, match=r"cannot download.*dataset-fashion-mnist"):
        fashion.load(fashion.find())


def test_a_damaged_file_is_named(files):
    path = files[0] / "t10k-images-idx3-ubyte.gz"
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ps.InputError, match=r"t10k-images-idx3-ubyte\.gz: this file is damaged"):
        ps.render("grid", sprites=files[0])
