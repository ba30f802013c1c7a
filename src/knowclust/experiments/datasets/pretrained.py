"""Copying a pretrained model from the Hugging Face hub to a folder, so that no later job needs a network."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


def locate_model(spec: Mapping[str, Any], data_folder: str | Path | None, cache: str | Path) -> Path | None:
    """The copy of the model of `spec` in `data_folder` or else under `cache`; None unless it names one on the hub."""
    model = str((spec.get("options") or {}).get("model", ""))
    if spec["loader"] != "cifar10_features" or not _HUB_NAME.fullmatch(model) or Path(model).is_dir():
        return None
    name = Path("models") / model.replace("/", "--")  # no name on the hub holds "--"
    if data_folder and (local := Path(data_folder).expanduser() / name).is_dir():
        return local
    return Path(cache) / name


def download_model(destination: Path) -> None:
    """Fill a folder that `locate_model` gave. It gets its name only when it is whole; a ValueError says why not."""
    model = destination.name.replace("--", "/")
    try:
        files = _fetch(model)
    except ImportError as error:
        raise ValueError(f"Downloading {model} needs pip install '.[features]' in a clone ({error})") from None
    except Exception as error:  # the client's errors share no base, and change with its HTTP library
        raise ValueError(
            f"Could not get the model {model}: {error}\n"
            "To supply it, set KNOWCLUST_DATA to a folder and put its config.json and model.safetensors in "
            f"$KNOWCLUST_DATA/models/{destination.name}, or set the data set's option `model` to a folder with them"
        ) from error
    scratch = destination.with_name(f".{destination.name}.part")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    for file in files:
        shutil.copyfile(file, scratch / file.name)
    shutil.rmtree(destination, ignore_errors=True)
    scratch.replace(destination)


def _fetch(model: str) -> list[Path]:
    """The hub's own client brings the user's token, mirror and cache. Some mirrors list no files, so we name them."""
    from huggingface_hub import hf_hub_download

    return [Path(hf_hub_download(model, name)) for name in ("config.json", "model.safetensors")]
