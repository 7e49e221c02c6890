"""The files of a PhenoCam archive. docs/phenocam.md gives the layout."""
