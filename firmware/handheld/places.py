from firmware.handheld.ui import Flow, Ui


def places(ui: Ui) -> Flow | None:
    raise NotImplementedError
