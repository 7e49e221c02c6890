"""Where things are kept unless the user says otherwise."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    return Path(os.environ.get("LOOKBACK_HOME") or platformdirs.user_data_path("lookback", appauthor=False))


def default_store_folder() -> Path:
    return home() / "store"


def default_model_folder() -> Path:
    # Not a cache folder: a device in the field cannot fetch it again.
    return home() / "model"


def default_settings_file() -> Path:
    return home() / "settings.toml"
