"""Check the graph that Lookback builds against timm's own model. Needs torch and timm."""

import sys

import numpy as np
import timm
import torch

from firmware.analysis import model
from firmware.folders import default_model_folder
from vision.network import TAPS, Network

theirs = timm.create_model(f"hf-hub:{model.REPOSITORY}", pretrained=True).eval()
expected = {}
for tap in TAPS:
    theirs.get_submodule(tap).register_forward_hook(
        lambda _, __, output, tap=tap: expected.update({tap: output[0].permute(1, 2, 0).numpy().copy()})
    )
image = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8).repeat(8, 0).repeat(8, 1)
normalised = (image / 255 - theirs.pretrained_cfg["mean"]) / theirs.pretrained_cfg["std"]
with torch.no_grad():
    theirs(torch.tensor(normalised, dtype=torch.float32).permute(2, 0, 1)[None])

ours = Network(model.find(default_model_folder(), fetch=True))(image)
worst = max(abs(ours[tap] - expected[tap]).max() / abs(expected[tap]).max() for tap in TAPS)
print(f"largest difference, as a share of the largest value: {worst:.1e}")
sys.exit(int(worst > 1e-4))
