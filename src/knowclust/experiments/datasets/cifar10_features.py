"""CIFAR-10 as a pretrained DINOv2 sees it. Needs the extra `features`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate
from tqdm import tqdm

from knowclust.arguments import whole_number
from knowclust.experiments.datasets import cifar10
from knowclust.experiments.datasets.dataset import Dataset
from knowclust.methods.deep.hardware import choose_device, choose_precision

# ImageNet's colour statistics, with which DINOv2 was trained.
_MEAN, _DEVIATION = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).reshape(2, 3, 1, 1)
_BATCH_IMAGES = 32


def load(
    files: Mapping[str, Path],
    *,
    model: str,
    size: int,
    precision: str = "auto",
    device: str = "auto",
    model_copy: str | None = None,
) -> Dataset:
    """`model` is a name on the Hugging Face hub, or a folder. Images are enlarged to `size` pixels a side.

    `model_copy` is a folder that is read in place of the hub. The pipeline sets it to what it has downloaded.
    """
    network, place = _pretrained(model_copy or model), choose_device(device)
    size = whole_number("size", size, network.config.patch_size)
    precision = choose_precision(precision, place, network.num_parameters())
    network.to(place, getattr(torch, precision))
    images = cifar10.load(files)
    batches = torch.from_numpy(images.X).reshape(-1, *cifar10.IMAGE_SHAPE).split(_BATCH_IMAGES)
    features = np.concatenate([_class_tokens(network, batch, size) for batch in tqdm(batches, unit="batch")])
    name = Path(model).name if Path(model).is_dir() else model
    note = f"features of the pretrained {name}, at {size} pixels in {precision}"
    return Dataset(features, images.y, images.n_clusters, notes=[*images.notes, note])


def _pretrained(model: str) -> Any:
    try:
        from transformers import AutoModel
    except ImportError as error:
        raise ValueError(
            f"extracting features needs transformers ({error}); install it with pip install '.[features]' in a clone"
        ) from None
    try:
        return AutoModel.from_pretrained(model).eval()
    except (OSError, ValueError) as error:
        raise ValueError(
            f"model={model!r} cannot be loaded; give a DINOv2's name on the Hugging Face hub, or a folder with its "
            f"config.json and model.safetensors ({error})"
        ) from error


@torch.inference_mode()
def _class_tokens(network: Any, images: torch.Tensor, size: int) -> np.ndarray:
    pixels = (interpolate(images, size, mode="bicubic").clamp(0, 1) - _MEAN) / _DEVIATION
    return network(pixel_values=pixels.to(network.device, network.dtype)).pooler_output.float().cpu().numpy()
