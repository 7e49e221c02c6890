from firmware.handheld.ui import Flow, Ui


def teach(ui: Ui) -> Flow | None:
    raise NotImplementedError
