from firmware.handheld.ui import Flow, Ui


def look(ui: Ui) -> Flow | None:
    raise NotImplementedError
