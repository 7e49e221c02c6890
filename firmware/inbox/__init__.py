"""Teaching by files: a folder that is imported as it changes, and another that carries the answers back."""

from firmware.inbox.ledger import Receipt
from firmware.inbox.taking import take_once

__all__ = ["Receipt", "take_once"]
