import struct
import zlib

import numpy as np
import png
import pytest
from PIL import Image

LUMA = np.array([0.299, 0.587, 0.114])


@pytest.fixture
def convert(cenn, tmp_path):
    """A run of no time writes the image as it was read."""

    def through_cenn(path, name="out.pgm"):
        cenn("run", "threshold", path, "--time", 0, "-o", tmp_path / name)
        return np.asarray(Image.open(tmp_path / name).convert("L")).astype(float)

    return through_cenn


def png_as_grey(path):
    """Decoded by pypng, which shares nothing with libpng."""
    cols, rows, lines, info = png.Reader(bytes=path.read_bytes()).asRGBA()
    pixels = np.array([list(line) for line in lines]).reshape(rows, cols, 4)
    pixels = pixels / (2 ** info["bitdepth"] - 1)
    return 255 * (1 - pixels[..., 3] * (1 - pixels[..., :3] @ LUMA))


def netpbm_as_grey(path):
    image = Image.open(path)
    return np.asarray(image) / 257 if image.mode == "I" else np.asarray(image.convert("RGB")) @ LUMA


def test_public_images_read_correctly(convert, public_data):
    paths = sorted((public_data / "images").glob("*/*.p[nbg][gm]"))
    assert len(paths) > 70
    for path in paths:
        wanted = png_as_grey(path) if path.suffix == ".png" else netpbm_as_grey(path)
        assert np.abs(convert(path) - wanted).max() <= 1, path


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (16, 17)])
def test_levels_are_linear_despite_gamma_and_transparency_is_white(
    convert, tmp_path, shape, interlace
):
    pixels = np.random.default_rng(1).integers(0, 65536, (*shape, 4))
    pixels[0, 0] = 0
    writer = png.Writer(
        *shape[::-1], greyscale=False, alpha=True, bitdepth=16, gamma=1.0, interlace=interlace
    )
    with open(tmp_path / "in.png", "wb") as file:
        writer.write(file, pixels.reshape(shape[0], -1).tolist())
    result = convert(tmp_path / "in.png")
    assert result[0, 0] == 255 and np.abs(result - png_as_grey(tmp_path / "in.png")).max() <= 0.501


@pytest.mark.parametrize("name", ["out.png", "OUT.PGM", "out.pbm"])
def test_every_level_survives_writing(convert, tmp_path, name):
    levels = np.arange(256).reshape(16, 16)
    (tmp_path / "in").write_text(
        "P2\r\n# ramp\r\n16 16\r\n255\r\n" + " ".join(map(str, levels.flat)) + "\n"
    )
    wanted = 255 * (levels > 127) if name.endswith("pbm") else levels
    np.testing.assert_array_equal(convert(tmp_path / "in", name), wanted)


def png_header(cols, rows):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", cols, rows, 8, 0, 0, 0, 0)
    return (
        png.signature + b"\0\0\0\r" + chunk + struct.pack(">I", zlib.crc32(chunk)) + b"\0\0\0\1IDAT"
    )


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "empty"),
        (b"\xff\xd8\xff", "not a PNG"),
        (png_header(8, 8), "cut short"),
        (png_header(100000, 100000), "limit"),
        (b"P5 100000 100000 255\n", "limit"),
        (b"P5 4 4 255\nabc", "cut short"),
        (b"P2 1 1 10\n11\n", "damaged"),
        (b"Picture", "damaged"),
    ],
    ids=range(8),
)
def test_bad_images_are_named(cenn, tmp_path, content, message):
    (tmp_path / "in").write_bytes(content)
    error = cenn.refuses("run", "edge", "in", "-o", "out.png", cwd=tmp_path)
    assert error.startswith("cenn: in: ") and message in error
