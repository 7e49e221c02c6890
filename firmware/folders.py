"""Where things are kept unless the user says otherwise."""

from pathlib import Path

import platformdirs


def default_store_folder() -> Path:
    return platformdirs.user_data_path("lookback", appauthor=False) / "store"


def default_model_folder() -> Path:
    # Not a cache folder: a device in the field cannot fetch it again.
    return platformdirs.user_data_path("lookback", appauthor=False) / "model"
