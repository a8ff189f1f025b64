import gzip
import io
import lzma
import struct
import zlib

import numpy as np
import png
import pytest
from PIL import Image, ImageOps

LUMA = np.array([0.299, 0.587, 0.114])
NOISE = np.random.default_rng(1).integers(0, 256, (23, 37), np.uint8)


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
    paths = sorted((public_data("images")).glob("*/*.p[nbg][gm]"))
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


@pytest.mark.parametrize("name", ["out.png", "OUT.PGM", "out.pbm", "out.tif"])
def test_every_level_survives_writing(convert, tmp_path, name):
    levels = np.arange(256).reshape(16, 16)
    (tmp_path / "in").write_text(
        "P2\r\n# ramp\r\n16 16\r\n255\r\n" + " ".join(map(str, levels.flat)) + "\n"
    )
    wanted = 255 * (levels > 127) if name.endswith("pbm") else levels
    np.testing.assert_array_equal(convert(tmp_path / "in", name), wanted)


@pytest.fixture
def cells(cenn, tmp_path):
    """Exactly as they were read."""

    def through_cenn(path):
        cenn("run", "threshold", path, "--time", 0, "--dtype", "f64", "-o", tmp_path / "x.npy")
        return np.load(tmp_path / "x.npy")

    return through_cenn


@pytest.mark.parametrize("white", [1, 10, 255, 1000, 65535])
@pytest.mark.parametrize("format", [2, 3, 5, 6, 7])
def test_pnm_levels_are_exact(cells, tmp_path, format, white):
    channels = {3: 3, 6: 3, 7: 4}.get(format, 1)
    levels = np.random.default_rng(1).integers(0, white + 1, (3, 5, channels))
    header = f"P{format} 5#wide\n3 {white}\n"
    if format == 7:
        header = f"P7\nWIDTH 5\nHEIGHT 3\nDEPTH 4\nMAXVAL {white}\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    text = " ".join(map(str, levels.flat)).encode()
    raw = levels.astype(">u2" if white > 255 else "u1").tobytes()
    (tmp_path / "in").write_bytes(header.encode() + (text if format < 4 else raw))
    ink = 1 - (levels[..., :3] @ LUMA if channels > 1 else levels[..., 0]) / white
    alpha = levels[..., 3] / white if channels == 4 else 1
    np.testing.assert_allclose(cells(tmp_path / "in"), 2 * ink * alpha - 1, atol=1e-14)


@pytest.mark.parametrize(
    "content", [b"P1 9 2\n100000001 0 1 0 0 0 0 0 0 0", b"P4 9 2\n\x80\x80@\0"]
)
def test_a_bitmap_is_black_at_its_ones(cells, tmp_path, content):
    (tmp_path / "in").write_bytes(content)
    assert np.argwhere(cells(tmp_path / "in") == 1).tolist() == [[0, 0], [0, 8], [1, 1]]


@pytest.mark.parametrize(
    "format, mode, options",
    [
        *[("BMP", mode, {}) for mode in ("1", "L", "P", "RGB")],
        *[("TIFF", mode, {}) for mode in ("L", "P", "RGB", "RGBA", "CMYK")],
        ("TIFF", "1", {"compression": "group4"}),
        ("TIFF", "L", {"compression": "tiff_lzw"}),
        *[("JPEG", mode, {}) for mode in ("L", "RGB", "CMYK")],
        ("JPEG", "L", {"progressive": True}),
    ],
)
def test_other_formats_read_as_pillow_reads_them(convert, tmp_path, format, mode, options):
    Image.fromarray(NOISE).convert(mode).save(tmp_path / "in", format, **options)
    wanted = np.asarray(Image.open(tmp_path / "in").convert("L"))
    assert np.abs(convert(tmp_path / "in") - wanted).max() <= (format == "JPEG" or mode == "P")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_turned_as_its_exif_says(convert, tmp_path, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    (tmp_path / "in").write_bytes(saved("JPEG", exif=exif))
    wanted = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "in")))
    assert np.abs(convert(tmp_path / "in") - wanted).max() <= 1


def test_further_pages_are_reported(cenn, tmp_path):
    (tmp_path / "in").write_bytes(
        saved("TIFF", save_all=True, append_images=[Image.new("L", (2, 2))])
    )
    assert "only its first page" in cenn("run", "not", "in", "-o", "o.pgm", cwd=tmp_path).stderr


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
@pytest.mark.parametrize("format", ["PNG", "PPM"])
def test_images_may_be_compressed(convert, tmp_path, format, compress):
    (tmp_path / "in").write_bytes(compress(saved(format)))
    np.testing.assert_array_equal(convert(tmp_path / "in"), NOISE)


@pytest.mark.parametrize("name", ["deep.png", "deep.pgm", "deep.tif"])
def test_sixteen_bits_survive_writing(cenn, cells, tmp_path, name):
    levels = np.random.default_rng(1).integers(0, 65536, (4, 5), np.uint16)
    np.save(tmp_path / "in.npy", levels)
    cenn("run", "threshold", "in.npy", "--time", 0, "--depth", 16, "-o", name, cwd=tmp_path)
    np.testing.assert_array_equal(np.asarray(Image.open(tmp_path / name)), levels)
    np.testing.assert_allclose(cells(tmp_path / name), 1 - levels / 32767.5, atol=1e-14)


def test_a_raw_state_carries_a_run_on(cenn, tmp_path):
    (tmp_path / "in").write_bytes(saved("PNG"))
    for flags in "--time 2 -o a.npy", "--time 1 -o half.npy", "--time 1 --state half.npy -o b.npy":
        cenn("run", "edge", "in", *flags.split(), cwd=tmp_path)
    whole = np.load(tmp_path / "a.npy")
    assert whole.dtype == np.float32 and np.abs(whole).max() > 1
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), whole)


def test_the_longest_image_is_too_long_for_a_png(cenn, tmp_path):
    (tmp_path / "in").write_bytes(b"P4 1048576 1\n" + bytes(2**17))
    assert "limit" in cenn.refuses("run", "not", "in", "--time", 0, "-o", "o.png", cwd=tmp_path)


def png_header(cols, rows):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", cols, rows, 8, 0, 0, 0, 0)
    start = png.signature + b"\0\0\0\r" + chunk + struct.pack(">I", zlib.crc32(chunk))
    return start + b"\0\0\1\0IDAT" + zlib.compress(bytes(range(99)))[:40]


def saved(format, **options):
    file = io.BytesIO()
    Image.fromarray(NOISE).save(file, format, **options)
    return file.getvalue()


def claiming(format, layout, side):
    old = struct.pack(layout, *NOISE.shape[:: 1 if format == "JPEG" else -1])
    assert old in saved(format)
    return saved(format).replace(old, struct.pack(layout, side, side), 1)


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "empty"),
        (b"GIF89a", "not a PNG"),
        (png_header(8, 8), "cut short"),
        (png_header(100000, 100000), "limit"),
        (b"P5 100000 100000 255\n", "limit"),
        (b"P5 4 4 255\nabc", "cut short"),
        (b"P2 1 1 10\n11\n", "damaged"),
        (b"Picture", "damaged"),
        (b"P7\nWIDTH 1\n", "cut short"),
        (b"P5 1 1 0\n\0", "maximum level is 0"),
        (b"P5 1 1 255\n\0junk", "damaged"),
        *[(saved(format)[:-300], "cut short") for format in ("PNG", "JPEG", "TIFF", "BMP")],
        (png_header(20000, 20000), "limit"),
        (claiming("JPEG", ">HH", 60000), "limit"),
        (claiming("BMP", "<II", 60000), "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_images_are_named(cenn, tmp_path, content, message):
    (tmp_path / "in").write_bytes(content)
    error = cenn.refuses("run", "edge", "in", "-o", "out.png", cwd=tmp_path)
    assert error.startswith("cenn: in: ") and message in error
