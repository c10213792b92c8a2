"""Counts and measures the coins in a photograph, and saves a picture of them.

    python examples/count_coins.py [PICTURE.png]

It needs Pillow, to read and write the files. data/README.md credits the photograph.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import gpuarray as xp
from gpuarray.scipy import ndimage

PHOTOGRAPH = Path(__file__).with_name("data") / "coins.png"
WIDER_THAN_A_COIN = 71
LEAST_CONTRAST = 42
ENLARGEMENT = 2


def find_coins(photograph: xp.Array) -> xp.Array:
    """A mask of the coins. The light is uneven, so each is compared with the cloth around it."""
    smooth = ndimage.gaussian_filter(photograph.astype("float32"), 1.0)
    cloth = ndimage.grey_opening(smooth, WIDER_THAN_A_COIN)
    solid = ndimage.binary_fill_holes(smooth - cloth > LEAST_CONTRAST)
    return ndimage.binary_opening(solid, iterations=5)


def paint(photograph: xp.Array, labels: xp.Array) -> xp.Array:
    """The photograph enlarged, with each coin in a colour of its own."""
    grey = ndimage.zoom(photograph, ENLARGEMENT, mode="reflect", grid_mode=True)[..., None]
    labels = ndimage.zoom(labels, ENLARGEMENT, order=0, mode="nearest", grid_mode=True)[..., None]
    tint = 0.75 + 0.45 * xp.cos(2.4 * labels + xp.asarray([0, 2.1, 4.2]))
    return (grey * xp.where(labels > 0, tint, 0.6)).clip(0, 255).astype("uint8")


def main(destination: str) -> None:
    photograph = xp.asarray(np.asarray(Image.open(PHOTOGRAPH)))
    mask = find_coins(photograph)
    labels, count = ndimage.label(mask)
    coins = xp.arange(1, count + 1)
    areas = ndimage.sum_labels(mask, labels, coins).tolist()
    brightness = ndimage.mean(photograph, labels, coins).tolist()
    # That of the largest circle that fits inside.
    radii = ndimage.maximum(ndimage.distance_transform_edt(mask), labels, coins).tolist()
    centres = ndimage.center_of_mass(mask, labels, coins)

    picture = Image.fromarray(paint(photograph, labels).get())
    pen = ImageDraw.Draw(picture)
    print(f"{count} coins\ncoin    row column  area radius brightness")
    for k, (rows, columns) in enumerate(filter(None, ndimage.find_objects(labels))):
        row, column = centres[k]
        sizes = f"{areas[k]:5.0f} {radii[k]:6.1f}"
        print(f"{k + 1:4} {row:6.1f} {column:6.1f} {sizes} {brightness[k]:10.1f}")
        box = [ENLARGEMENT * end for end in (columns.start, rows.start, columns.stop, rows.stop)]
        pen.rectangle(box, outline="white")
        pen.text((box[0] + 3, box[1] + 1), str(k + 1), fill="white")
    picture.save(destination)
    print(f"Saved {destination}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "counted_coins.png")
