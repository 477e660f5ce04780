"""What `sigtorch extract` is timed against: baseline_extract.py FOLDER OUT.csv masks|decode.

Two OpenCV processes binarise each file, drop its specks and count the masks, or only decode it.
"""

import csv
import sys
from multiprocessing import Pool
from pathlib import Path

import cv2
import numpy as np

from sigtorch.features.patterns import MASKS, mask_codes

NEGATIVE_LAPLACIAN = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]], np.float32)
PLACE_VALUES = 2 ** np.arange(9, dtype=np.float32).reshape(3, 3)
CODES = mask_codes(MASKS)


def count_masks(ink):
    edge = cv2.threshold(cv2.filter2D(ink, -1, NEGATIVE_LAPLACIAN), 0, 1, cv2.THRESH_BINARY)[1]
    codes = cv2.filter2D(edge, cv2.CV_16U, PLACE_VALUES)
    return cv2.calcHist([codes], [0], None, [512], [0, 512]).ravel()[CODES]


def masks(path):
    ink = cv2.threshold(cv2.imread(path, 0), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    for label in np.flatnonzero(stats[:, cv2.CC_STAT_AREA] <= 4):
        x, y, width, height, _ = stats[label]
        ink[y : y + height, x : x + width] &= labels[y : y + height, x : x + width] != label
    return [path, *count_masks(ink)]


def decode(path):
    return [path, cv2.imread(path, 0).size]


if __name__ == "__main__":
    folder, out, work = sys.argv[1:]
    cv2.setNumThreads(1)
    with Pool(2) as pool, open(out, "w", newline="") as file:
        paths = sorted(map(str, Path(folder).rglob("*.*")))
        csv.writer(file).writerows(pool.imap({"masks": masks, "decode": decode}[work], paths, 256))
