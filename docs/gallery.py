"""Draws the README's picture. usage: gallery.py PATH_OF_CENN OUTPUT.png"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIDE, GAP, CAPTION = 128, 8, 18
TEMPLATES = ["edge", "hole-fill", "concavity-fill", "shadow-left", "halftone5"]
GREY_RUNS = {
    "median": ["median"],
    "gradient": ["gradient"],
    "turing": ["turing", "--time", "50", "--layer", "1"],
    "spiral": ["spiral", "--time", "300", "--layer", "1"],
}
COLUMNS = 6


def draw_input() -> Image.Image:
    i, j = np.indices((SIDE, SIDE))
    ball = np.where(np.hypot(i - 92, j - 92) < 28, np.hypot(i - 82, j - 82) * 5.5, 0)
    image = Image.fromarray((255 - ball).astype(np.uint8))
    pen = ImageDraw.Draw(image)
    pen.ellipse((12, 10, 56, 54), outline=0, width=7)
    pen.arc((72, 10, 116, 54), 45, 315, fill=0, width=7)
    pen.polygon([(12, 116), (34, 72), (54, 116)], outline=0, width=6)
    return image


def main(cenn: str, output: str) -> None:
    panels = {"input": draw_input()}
    with tempfile.TemporaryDirectory() as folder:
        grey, binary, result = (
            Path(folder, f"{name}.png") for name in ("grey", "binary", "result")
        )
        panels["input"].save(grey)
        subprocess.run([cenn, "run", "threshold", grey, "-o", binary], check=True)
        for name in TEMPLATES:
            source = grey if name.startswith("halftone") else binary
            subprocess.run([cenn, "run", name, source, "-o", result], check=True)
            panels[name] = Image.open(result).copy()
        levels, specks = np.array(panels["input"]), np.random.default_rng(1).random((SIDE, SIDE))
        panels["with specks"] = Image.fromarray(np.where(specks < 0.1, 255 - levels, levels))
        panels["with specks"].save(binary)
        for name, words in GREY_RUNS.items():
            source = binary if name == "median" else grey
            subprocess.run([cenn, "run", *words, source, "-o", result], check=True)
            panels[name] = Image.open(result).copy()
        noise = Image.fromarray((specks * 255).astype(np.uint8))
        noise.save(grey)
        subprocess.run([cenn, "run", *GREY_RUNS["turing"], grey, "-o", result], check=True)
        panels["turing, from noise"] = Image.open(result).copy()
    height = SIDE + GAP + CAPTION
    sheet = Image.new("L", (COLUMNS * (SIDE + GAP) + GAP, len(panels) // COLUMNS * height), 225)
    for index, (name, panel) in enumerate(panels.items()):
        left, top = GAP + index % COLUMNS * (SIDE + GAP), GAP + index // COLUMNS * height
        sheet.paste(panel, (left, top))
        ImageDraw.Draw(sheet).text((left, top + SIDE + 3), name, 0, ImageFont.load_default())
    sheet.save(output, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
