"""An engine at work on one store: what labelling, places and analysis share."""

from pathlib import Path
from threading import Lock

from firmware.analysis import model
from firmware.analysis.results import Results
from firmware.feedback import Feedback
from store.store import Store
from vision.engines import DefaultMethod, method_of
from vision.network import Network


class Engine:
    def __init__(
        self,
        store: Store,
        name: str,
        feedback: Feedback,
        model_folder: Path,
        fetch: bool,
        thrifty: bool = False,
    ) -> None:
        self.store, self.name, self.feedback = store, name, feedback
        self.model_folder, self._fetch = model_folder, fetch
        self.results = Results(store, name)
        self._thrifty, self._lock = thrifty, Lock()
        self._network: Network | None = None
        self.method = method_of(name, self.network)

    def network(self) -> Network:
        """Loaded when first needed. Registration uses it with any engine."""
        with self._lock:
            self._network = self._network or Network(
                model.find(self.model_folder, self._fetch), self._thrifty
            )
        return self._network

    def provide_model(self) -> None:
        """For other processes, which would each fetch it."""
        if isinstance(self.method, DefaultMethod):
            model.find(self.model_folder, self._fetch)
