"""Pictures, from files or rows of pixels, as addresses that hold the picture itself."""

import math
import os
from base64 import b64encode
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".avif", ".tif", ".tiff", ".pgm", ".ppm")
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "AVIF", "TIFF", "PPM")  # for others, Pillow may start a program
_LONGEST_SIDE, _LONGEST_LOSSLESS = 640, 128
_FEWEST_PIXELS = 49
_SMOOTH = 0.85  # neighbouring pixels differ less than this share of what any two do; in embeddings the share is 1


def is_path(cell: str) -> bool:
    return cell.lower().endswith(_SUFFIXES)


def of_file(cell: str, folders: list[Path]) -> str:
    """The picture is drawn anew, so nothing else of the file, such as where a photo was taken, reaches the page."""
    if "://" in cell:
        raise ValueError("nothing is fetched; download the pictures, and give their paths")
    spellings = [os.path.expanduser(cell), cell.replace("\\", "/")]
    path = next(filter(os.path.isfile, (folder / name for folder in folders for name in spellings)), None)
    if path is None:
        raise ValueError(f"there is no such file in {folders[0].resolve()}")
    try:
        with Image.open(
            path, formats=[name for name in _FORMATS if name in Image.registered_extensions().values()]
        ) as stored:
            stored.draft(None, (_LONGEST_SIDE, _LONGEST_SIDE))
            image = ImageOps.exif_transpose(stored)
        if image.mode[0] in "IF":  # more than 8 bits, which converting would cut off
            image = Image.fromarray(_levels(np.asarray(image)))
        return _address(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    except Exception as error:  # each of Pillow's decoders has errors of its own
        raise ValueError(f"it cannot be read as a picture ({error})") from error


def from_pixels(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """Rows x height x width x channels, from 0 to 255; None if they are no pictures. `shape` is a row's, if known."""
    levels, count = _levels(values), values.shape[1]
    is_stated = len(shape) in (2, 3) and math.prod(shape) == count
    if not is_stated and count < _FEWEST_PIXELS:
        return None
    if is_stated:
        shapes = [shape if len(shape) == 3 else (*shape, 1)]
    else:
        grey, colour = math.isqrt(count), math.isqrt(count // 3)
        shapes = [(grey, grey, 1), (colour, colour, 3), (3, colour, colour)]
    arrays = [levels.reshape(-1, *each) for each in shapes if math.prod(each) == count]
    arrays = [each if each.shape[3] in (1, 3, 4) else np.moveaxis(each, 1, 3) for each in arrays]
    arrays = [each for each in arrays if each.shape[3] in (1, 3, 4)]
    if is_stated or not arrays:
        return next(iter(arrays), None)
    best = min(arrays, key=_roughness)
    return best if _roughness(best) < _SMOOTH else None


def of_levels(levels: np.ndarray) -> str:
    return _address(Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels))


def _levels(values: np.ndarray) -> np.ndarray:
    values = values.astype(np.float32)
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    low = min(low, 0)
    return np.rint(255 * np.nan_to_num((values - low) / (high - low or 1)).clip(0, 1)).astype(np.uint8)


def _roughness(images: np.ndarray) -> float:
    images = images[-200:].astype(np.float32)
    flat = images.reshape(len(images), -1, images.shape[3])
    any_two = np.abs(flat - np.random.default_rng(0).permutation(flat, axis=1)).mean()
    return float(max(np.abs(np.diff(images, axis=axis)).mean() for axis in (1, 2)) / any_two) if any_two else 1.0


def _address(image: Image.Image) -> str:
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    image.info.clear()
    kind = "png" if max(image.size) <= _LONGEST_LOSSLESS or image.mode == "RGBA" else "jpeg"
    image.save(buffer := BytesIO(), kind, quality=85)
    return f"data:image/{kind};base64,{b64encode(buffer.getvalue()).decode()}"
