"""Facts, photos and derived data on disk, and the file formats that users bring."""
