"""Draws the picture of a learned template. usage: learning.py PATH_OF_CENN OUTPUT.png"""

import subprocess
import sys
import tempfile

import numpy as np
from PIL import Image
from scipy import ndimage

noise = ndimage.gaussian_filter(np.random.default_rng(4).normal(size=(64, 64)), 2.2)
outlines = abs(noise - 0.08) < 0.035
with tempfile.TemporaryDirectory() as folder:
    pair = f"{folder}/before.png", f"{folder}/after.png"
    for path, black in zip(pair, (outlines, ndimage.binary_fill_holes(outlines))):
        Image.fromarray(~black).save(path)
    command = [sys.argv[1], "learn", *pair, "-o", f"{folder}/mine.tem", "--picture", sys.argv[2]]
    subprocess.run(command, check=True)
