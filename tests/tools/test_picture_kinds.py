"""Every kind of sample, colour, orientation and transparency, against Pillow or against the array
that tifffile wrote.
"""

import io
import itertools
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile
from PIL import Image, ImageOps

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
LUMA = np.array([0.299, 0.587, 0.114])
SHADES = np.random.default_rng(1).random((21, 35, 5))  # from black at 0 to white at 1
BYTES = (256 * SHADES).astype(np.uint8)


@pytest.fixture
def read(package, tmp_path):
    """The picture's shades."""

    def through_a_file(content):
        (tmp_path / "in").write_bytes(content)
        return (1 - package.read_image(tmp_path / "in", dtype=float)) / 2

    return through_a_file


def on_white(rgba):
    return 1 - rgba[..., 3] * (1 - rgba[..., :3] @ LUMA)


def as_pillow_reads(content):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    return on_white(np.asarray(image.convert("RGBA")) / 255)


def close(got, wanted, levels=1e-6):
    np.testing.assert_allclose(got, wanted, rtol=0, atol=levels / 255)


def saved(mode, format, **options):
    file = io.BytesIO()
    image = Image.fromarray(BYTES[..., :4], "CMYK" if mode == "CMYK" else "RGBA")
    image = image if mode in ("CMYK", "RGBA", "LA") else image.convert("RGB")
    image.convert(mode).save(file, format, **options)
    return file.getvalue()


def tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def retagged(content, tag, old, new):
    old, new = (struct.pack("<HHIH", tag, 3, 1, value) for value in (old, new))
    assert old in content
    return content.replace(old, new)


KINDS = [
    *[("PNG", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")],
    ("PNG", "L", {"transparency": 128}),
    ("PNG", "P", {"transparency": bytes(range(200))}),
    ("PNG", "RGB", {"transparency": tuple(BYTES[0, 0, :3])}),
    *[("JPEG", "RGB", {"subsampling": way, "progressive": way == 1}) for way in range(3)],
    *[("JPEG", mode, {}) for mode in ("L", "CMYK")],
    *[("BMP", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA")],
    *[("TIFF", mode, {}) for mode in ("1", "L", "LA", "P", "PA", "RGB", "RGBA", "RGBX", "CMYK")],
    *[("TIFF", "1", {"compression": way}) for way in ("group3", "group4", "tiff_ccitt")],
    *[("TIFF", "RGB", {"compression": way}) for way in ("packbits", "tiff_lzw", "zstd", "jpeg")],
    ("TIFF", "YCbCr", {"compression": "jpeg"}),
    ("TIFF", "YCbCr", {"compression": "tiff_lzw"}),
]


@pytest.mark.parametrize("format, mode, options", KINDS, ids=lambda value: str(value)[:30])
def test_a_picture_reads_as_pillow_reads_it(read, format, mode, options):
    content = saved(mode, format, **options)
    close(read(content), as_pillow_reads(content), 0.51 if mode == "CMYK" else 1e-6)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format, mode", [("PNG", "L"), ("TIFF", "L"), ("TIFF", "YCbCr")])
def test_a_picture_is_turned_upright(read, format, mode, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    options = {"compression": "jpeg"} if mode == "YCbCr" else {}
    stored = read(saved(mode, format, **options))
    places = Image.fromarray(np.arange(stored.size, dtype=np.int32).reshape(stored.shape))
    places.info["exif"] = exif.tobytes()
    options |= {"exif": exif} if format == "PNG" else {"tiffinfo": {0x112: orientation}}
    close(read(saved(mode, format, **options)), stored.take(ImageOps.exif_transpose(places)))


@pytest.mark.parametrize("depth, channels", [(1, 1), (2, 1), (4, 1), (16, 1), (8, 3), (16, 3)])
def test_a_png_colour_key_is_white_at_any_depth(read, depth, channels):
    levels, file = (SHADES[..., :channels] * 2**depth).astype(int), io.BytesIO()
    key = levels[0, 0] = levels.min(axis=(0, 1))
    options = dict(greyscale=channels == 1, bitdepth=depth, transparent=tuple(key.tolist()))
    png.Writer(35, 21, **options).write(file, levels.reshape(21, -1).tolist())
    shades = (levels @ LUMA if channels == 3 else levels[..., 0]) / (2**depth - 1)
    close(read(file.getvalue()), np.where((levels == key).all(axis=2), 1, shades))


def stored_as(dtype):
    """The samples, and the shades that they stand for."""
    if np.dtype(dtype).kind == "f":
        return SHADES.astype(dtype), SHADES.astype(dtype).astype(float)
    low, high = float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)
    samples = (low + SHADES * (high - low)).astype(dtype)
    return samples, (samples - low) / (high - low)


PHOTOMETRIC = {
    ("minisblack", 1, None): lambda s: s[..., 0],
    ("miniswhite", 1, None): lambda s: 1 - s[..., 0],
    ("minisblack", 2, "unassalpha"): lambda s: 1 - s[..., 1] * (1 - s[..., 0]),
    ("rgb", 3, None): lambda s: s[..., :3] @ LUMA,
    ("rgb", 4, "unspecified"): lambda s: s[..., :3] @ LUMA,
    ("rgb", 4, "unassalpha"): on_white,
    ("separated", 4, None): lambda s: (1 - s[..., :3]) @ LUMA * (1 - s[..., 3]),
    ("separated", 5, "unassalpha"): lambda s: 1
    - s[..., 4] * (1 - (1 - s[..., :3]) @ LUMA * (1 - s[..., 3])),
}
LAYOUTS = [
    dict(rowsperstrip=8),
    dict(byteorder=">", compression="zlib", bigtiff=True),
    dict(tile=(16, 16)),
    dict(planarconfig="separate", rowsperstrip=5),
    dict(planarconfig="separate", tile=(16, 32), byteorder=">"),
]


@pytest.mark.parametrize("dtype", "u1 u2 u4 u8 i1 i2 i4 i8 f2 f4 f8".split())
def test_tiff_samples_keep_their_full_depth(read, dtype):
    samples, shades = stored_as(dtype)
    for (kind, wanted), layout in itertools.product(PHOTOMETRIC.items(), LAYOUTS):
        photometric, count, extra = kind
        array = samples[..., :count]
        if count == 1:
            array, layout = array[..., 0], layout | dict(planarconfig=None)
        elif "planarconfig" in layout:
            array = np.moveaxis(array, 2, 0)
        content = tiff(array, photometric=photometric, extrasamples=extra and [extra], **layout)
        close(read(content), wanted(shades))


def test_premultiplied_alpha(read):
    rgba = SHADES[..., :4].copy()
    rgba[..., :3] *= rgba[..., 3:]
    close(read(tiff(rgba, photometric="rgb", extrasamples=["assocalpha"])), on_white(SHADES))


@pytest.mark.parametrize("bits", [2, 4, 12, 24])
def test_tiff_samples_that_fill_no_word(read, bits):
    levels = (SHADES[:, :32, 0] * 2**bits).astype(int)
    packed = np.packbits(levels[..., None] >> np.arange(bits)[::-1] & 1).reshape(21, -1)
    if bits == 24:
        packed = packed.reshape(21, 32, 3)[..., ::-1].reshape(21, -1)
    content = retagged(tiff(packed), 258, 8, bits)
    width = (struct.pack("<HHII", 256, 4, 1, cols) for cols in (packed.shape[1], 32))
    close(read(content.replace(*width)), levels / (2**bits - 1))


@pytest.mark.parametrize("dtype", ["f4", "i2", "i4", "u4"])
def test_samples_on_another_scale_keep_their_order_with_a_warning(read, dtype):
    with pytest.warns(UserWarning, match="run from 10 to 200"):
        assert (np.diff(read(tiff(np.array([[10, 100, 200]], dtype)))) > 0).all()


@pytest.mark.parametrize(
    "content, message",
    [
        (tiff(np.full((2, 2), np.nan)), "not a finite number"),
        (tiff(np.ones((2, 2), "c8")), "format 6 with 64 bits"),
        (retagged(tiff(BYTES[..., 0]), 262, 1, 32803), "photometric kind 32803"),
    ],
    ids=["nan", "complex", "mosaic"],
)
def test_other_tiffs_are_refused_by_name(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_pages_that_count_from_one_are_reported(read):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for page in 1, 2:
            writer.write(BYTES[..., page], subfiletype=2, extratags=[(297, "H", 2, (page, 2))])
    with pytest.warns(UserWarning, match="only its first page"):
        close(read(file.getvalue()), BYTES[..., 1] / 255)


def bmp(body, depth, *, compression=0, extra=b"", header=40, shape=(21, 35)):
    fields = struct.pack("<IiiHHI20x", header, *shape[::-1], 1, depth, compression)
    start = (struct.pack("<IHHHH", 12, *shape[::-1], 1, depth) if header == 12 else fields) + extra
    start = start.ljust(header, b"\0")
    return b"BM" + struct.pack("<I4xI", 14 + len(start) + len(body), 14 + len(start)) + start + body


NOISE = np.random.default_rng(2).bytes(21 * 35 * 4)
BITMAPS = {
    **{f"{d} bits": bmp(NOISE, d, extra=NOISE[: 4 << d]) for d in (1, 4, 8)},
    **{f"{d} bits": bmp(NOISE, d) for d in (16, 24, 32)},
    "top down": bmp(NOISE, 24, shape=(-21, 35)),
    "OS/2": bmp(NOISE, 8, header=12, extra=NOISE[:768]),
    "565": bmp(NOISE, 16, compression=3, extra=struct.pack("<3I", 0xF800, 0x7E0, 0x1F)),
    "spare byte": bmp(NOISE, 32, header=124),
    "alpha": bmp(
        NOISE,
        32,
        compression=3,
        header=124,
        extra=struct.pack("<4I", 0xFF0000, 0xFF00, 0xFF, 0xFF000000),
    ),
}


@pytest.mark.parametrize("name", BITMAPS)
def test_a_bmp_reads_as_pillow_reads_it(read, name):
    close(read(BITMAPS[name]), as_pillow_reads(BITMAPS[name]), 1 if "6" in name else 1e-6)


@pytest.mark.parametrize(
    "depth, runs",
    [
        (8, "0107 0108 0003 01020300 0000 0002 0201 0209 0001"),
        (4, "0278 0003 1230 0000 0002 0201 0299 0001"),
    ],
)
def test_bmp_runs(read, depth, runs):
    greys = bytes(level for level in range(16) for _ in range(4))
    content = bmp(
        bytes.fromhex(runs), depth, compression=16 // depth // 2, extra=greys, shape=(3, 5)
    )
    close(read(content), np.array([[0, 0, 9, 9, 0], [0] * 5, [7, 8, 1, 2, 3]]) / 255)
    with pytest.raises(ValueError, match="cut short"):
        read(content[:-4])


def test_a_bmp_that_wraps_a_jpeg_is_refused_by_name(read):
    with pytest.raises(ValueError, match="compression 4"):
        read(bmp(saved("L", "JPEG"), 0, compression=4))


def test_a_tiff_leaves_the_hosts_libtiff_alone(package, tmp_path):
    content = saved("L", "TIFF", compression="tiff_adobe_deflate")
    (tmp_path / "good.tif").write_bytes(content)
    (tmp_path / "bad.tif").write_bytes(content[:8] + b"\xff" * 4 + content[12:])
    program = f"""
import sys
sys.path.insert(0, {str(Path(package.__file__).parents[1])!r})
import cenn, PIL.Image
cenn.read_image("good.tif")
for load in cenn.read_image, lambda name: PIL.Image.open(name).load():
    try:
        load("bad.tif")
    except (OSError, ValueError) as error:
        print(type(error).__name__)
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (result.returncode, result.stdout.split()) == (0, [b"ValueError", b"OSError"])
