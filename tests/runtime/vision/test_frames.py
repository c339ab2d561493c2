import av
import numpy as np
import pytest
from PIL import Image

import plansight as ps
from plansight.runtime.vision.frames import read_frames

SHADES = list(range(10, 250, 20))


def flat(shade):
    return Image.new("RGB", (32, 16), (shade,) * 3)


def shades(source):
    return [frame.getpixel((0, 0))[0] for frame in read_frames(source)]


@pytest.mark.parametrize("pattern", ["{}.png", "frame_{}.JPG", "take2-{}-left.bmp"])
def test_a_folder_is_read_in_natural_order(tmp_path, pattern):
    for number, shade in enumerate(SHADES):
        flat(shade).save(tmp_path / pattern.format(number))
    (tmp_path / "notes.txt").write_text("not a frame")
    (tmp_path / "._0.png").write_text("left by macOS")
    assert shades(tmp_path) == pytest.approx(SHADES, abs=1)


def test_times_are_read_as_numbers(tmp_path):
    for time, shade in ("1.25", 1), ("1.5", 2), ("10.0", 3):
        flat(shade).save(tmp_path / f"{time}.png")
    assert shades(tmp_path) == [1, 2, 3]


def test_animations_and_videos(tmp_path):
    first, *rest = map(flat, SHADES)
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=2000)
    assert shades(tmp_path / "a.gif") == SHADES
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("mpeg4", 25, width=32, height=16)
        for frame in [*(av.VideoFrame.from_image(flat(shade)) for shade in SHADES), None]:
            container.mux(stream.encode(frame))
    assert shades(tmp_path / "a.mp4") == pytest.approx(SHADES, abs=4)


def test_arrays_in_any_usual_form(tmp_path):
    array = np.array([flat(shade) for shade in SHADES])
    np.save(tmp_path / "a.npy", array)
    sixteen_bits = [Image.fromarray(frame[..., 0].astype(np.uint16) * 257) for frame in array]
    for form in array, array / 255, array[..., 0], array.transpose(0, 3, 1, 2), tmp_path / "a.npy", sixteen_bits:
        assert shades(form) == SHADES
    with pytest.raises(ps.InputError, match="floats from 0 to 1"):
        shades(array * 1.0)


@pytest.mark.parametrize("name", ["bad.png", "bad.gif", "bad.mp4"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"nonsense" * 20)
    with pytest.raises(ps.InputError, match=name):
        shades(tmp_path / name)
