"""From a photo to its labels and its place, kept up to date with what is taught."""
