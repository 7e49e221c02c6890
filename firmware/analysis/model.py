"""Getting the default engine's model: fetched and built once, then used offline."""

import hashlib
import logging
import os
import subprocess
import sys
from pathlib import Path

from store.checksum import file_sha256
from store.disk import write_whole
from store.errors import BadFileError, LookbackError
from vision.network import TAPS

REPOSITORY = "timm/mobilenetv3_large_100.ra_in1k"
REVISION = "96f46a1c52932f27492dff66c72378eb99b443a7"
WEIGHTS = "model.safetensors"
WEIGHTS_SHA256 = "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85"
GRAPH_VERSION = 4  # raise it when vision/mobilenet.py builds something else

log = logging.getLogger(__name__)


class NoModelError(LookbackError):
    pass


def find(folder: Path, fetch: bool) -> Path:
    """The graph, built if need be from the weights in `folder` or, given `fetch`, from the hub."""
    if not _built(folder):
        if not (folder / WEIGHTS).exists():
            if not fetch:
                raise NoModelError(f"the model is not in {folder}. {_advice(folder)}")
            log.info("Fetching the model %s (22 MB, once)", REPOSITORY)
        # In a process of its own, so that this one never holds the builder's libraries in memory.
        command = [sys.executable, "-P", "-m", __name__, str(folder)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise NoModelError(done.stdout.strip() or f"the model could not be built: {done.stderr[-300:]}")
    return _built(folder)[0]


def _advice(folder: Path) -> str:
    return (
        f"Run `lookback model` while online, or put {WEIGHTS} from "
        f"https://huggingface.co/{REPOSITORY} in {folder}."
    )


def _graph_path(folder: Path, sha256: str) -> Path:
    recipe = hashlib.sha256(repr((WEIGHTS_SHA256, GRAPH_VERSION, TAPS)).encode()).hexdigest()
    return folder / f"{recipe[:8]}-{sha256[:16]}.onnx"


def _built(folder: Path) -> list[Path]:
    """A graph's name holds its own checksum, so a damaged one is passed over and built again."""
    graphs = folder.glob(_graph_path(folder, "*").name)
    return [path for path in graphs if path == _graph_path(folder, file_sha256(path))]


def _fetch(folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    try:
        fetched = hf_hub_download(REPOSITORY, WEIGHTS, revision=REVISION)
    except Exception as error:  # the hub's client raises its transport's errors as well as its own
        raise NoModelError(
            f"the model could not be fetched ({type(error).__name__}). {_advice(folder)}"
        ) from error
    write_whole(folder / WEIGHTS, Path(fetched).read_bytes())


def _build(folder: Path) -> None:
    from safetensors.numpy import load_file

    from vision.mobilenet import build

    weights = folder / WEIGHTS
    if not weights.exists():
        _fetch(folder)
    if file_sha256(weights) != WEIGHTS_SHA256:
        raise BadFileError(weights, f"damaged, or not this model's weights. Delete it. {_advice(folder)}")
    graph = build(load_file(weights))
    write_whole(_graph_path(folder, hashlib.sha256(graph).hexdigest()), graph)


if __name__ == "__main__":
    try:
        _build(Path(sys.argv[1]))
    except (LookbackError, OSError) as failure:
        print(failure)
        sys.exit(1)
