"""The instruments on this machine. A network is prepared on first use, and loaded when first asked."""

import hashlib
import threading
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from polbias_tui.engines.cache import cache_folder
from polbias_tui.engines.child import WITHOUT_TORCH, Child, Say
from polbias_tui.engines.instruments import country
from polbias_tui.engines.instruments.catalog import INSTRUMENTS, NETWORKS
from polbias_tui.engines.instruments.contract import Network, Piece, Window
from polbias_tui.engines.instruments.networks import DOWNLOAD_MEGABYTES, adapter_file
from polbias_tui.engines.instruments.replacements import read_instrument_replacements
from polbias_tui.engines.machine import cores, return_free_memory
from polbias_tui.records import Annotation, Query, digest

if TYPE_CHECKING:  # onnxruntime is imported only to label: every report asks for the versions
    from polbias_tui.engines.instruments.runtime import Encoder

_VECTOR_BYTES = 2 * 768  # a shorter file was cut off as it was written
_EXPORT = 3  # raise it when a change to the graphs, assemble.py or quantising.py could change a label
_LAYOUT = 2  # raise this instead when the change only makes the same sums faster: stored labels stay valid
_PREPARE = "polbias_tui.engines.instruments.assemble:prepare"


class Instruments:
    """The `InstrumentSet` that runs the shipped networks, or the user's replacements for them."""

    def __init__(self, say: Say = lambda text: None, quantised: bool = True) -> None:
        """Read the user's replacements for the instruments. No network is loaded until one is needed."""
        self._say, self._quantised = say, quantised
        self.replacements = read_instrument_replacements()
        self._encoders: dict[Path, Encoder] = {}
        self._loading = threading.Lock()
        self._keeps_few_networks = False

    def keep_few_networks(self) -> None:
        """From now on, keep only the networks that the latest queries need. Each takes about 100 MB."""
        self._keeps_few_networks = True

    @property
    def device(self) -> str:
        """Return where the instruments run: "CUDA" if every loaded network is on the GPU, or else "CPU"."""
        from polbias_tui.engines.instruments.runtime import CUDA, has_cuda

        on_gpu = has_cuda() and all(encoder.provider == CUDA for encoder in self._encoders.values())
        return "CUDA" if on_gpu else "CPU"

    def version(self, instrument: str) -> str:
        """Return a version that changes with the instrument's weights, networks, procedure or data."""
        declared = INSTRUMENTS[instrument]
        procedure = (declared.revision, declared.data())
        if replacement := self.replacements.get(instrument):
            return f"{Path(replacement.model).name}-{digest(replacement.version, procedure)[:12]}"
        networks = [
            (_weights_digest(network, self._quantised), asdict(network)) for network in declared.networks
        ]
        return digest(networks, procedure)[:12]

    def ready(self, instrument: str) -> bool:
        """Tell whether an instrument's networks are in the cache, so that using it downloads nothing."""
        return all(path.exists() for path in self._paths_of(instrument))

    def prepare(self, instruments: Iterable[str]) -> None:
        """Download and build those of the instruments that are not in the cache."""
        missing = [INSTRUMENTS[name] for name in instruments if not self.ready(name)]
        shipped = [instrument for instrument in missing if instrument.name not in self.replacements]
        for instrument in missing:
            if replacement := self.replacements.get(instrument.name):
                replacement.export(instrument, self._say)
        if shipped:
            needed = dict.fromkeys(network for instrument in shipped for network in instrument.networks)
            self._build_networks([network for network in needed if not self._path(network).exists()])

    def _build_networks(self, networks: list[Network]) -> None:
        """Build shipped networks in a child process, with one download for each backbone."""
        backbones = dict.fromkeys(network.backbone for network in networks)
        self._say(
            f"Preparing {', '.join(network.name for network in networks)} (once), from "
            f"{sum(DOWNLOAD_MEGABYTES[backbone] for backbone in backbones):,} MB of public models"
        )
        with closing(Child("Preparing the instruments", self._say)) as child:
            for backbone in backbones:
                places = {
                    sibling: self._path(sibling) for sibling in NETWORKS if sibling.backbone == backbone
                }
                wanted = [network for network in networks if network in places]
                child.call(WITHOUT_TORCH, _PREPARE, wanted, places, self._uses_quantised())

    def annotate(self, queries: Collection[Query]) -> dict[Query, Annotation]:
        """Annotate each distinct query, on as many threads as there are cores."""
        asked = list(dict.fromkeys(queries))
        instruments = dict.fromkeys(query.instrument for query in asked)
        self.prepare(instruments)
        if self._keeps_few_networks:
            self._unload_all_but(instruments)
        stopped, pool = threading.Event(), ThreadPoolExecutor(cores())
        try:
            return dict(zip(asked, pool.map(partial(self._annotate_with_cache, stopped), asked), strict=True))
        finally:  # after Ctrl-C or a fault, only the windows that are under way are finished
            stopped.set()
            pool.shutdown(cancel_futures=True)

    def _unload_all_but(self, instruments: Iterable[str]) -> None:
        """Unload the networks that none of these instruments reads through."""
        needed = {path for name in instruments for path in self._paths_of(name)}
        with self._loading:
            self._encoders = {path: encoder for path, encoder in self._encoders.items() if path in needed}
        return_free_memory()

    def _paths_of(self, instrument: str) -> list[Path]:
        """Return the ONNX files of an instrument's networks, or that of the user's replacement for it."""
        if replacement := self.replacements.get(instrument):
            return [replacement.onnx]
        return [self._path(network) for network in INSTRUMENTS[instrument].networks]

    def _annotate_with_cache(self, stopped: threading.Event, query: Query) -> Annotation:
        """Annotate a query, using the cache if it asks for the embedding of a shipped anchor headline.

        Every project embeds those headlines. No text of a user's is ever cached.
        """
        shipped = query.instrument == "embedding" and query.instrument not in self.replacements
        if not shipped or query.text not in country.anchors():
            return self._annotate(stopped, query)
        declared = INSTRUMENTS[query.instrument]
        folder = self._path(declared.network).with_suffix("").with_suffix(".anchors")  # Layouts share it.
        path = folder / digest(query.text, declared.revision)
        with suppress(OSError):
            if len(vector := path.read_bytes()) == _VECTOR_BYTES:
                return Annotation(vector=vector)
        annotation = self._annotate(stopped, query)
        with suppress(OSError):  # a full or read-only cache only costs time
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(annotation.vector)
        return annotation

    def _annotate(self, stopped: threading.Event, query: Query) -> Annotation:
        """Run an instrument's procedure on one query. It gives up between windows once `stopped` is set."""
        instrument, replacement = INSTRUMENTS[query.instrument], self.replacements.get(query.instrument)

        def read(network: Network, piece: Piece) -> Iterator[Window]:
            """Run a network, or the user's replacement for it, on a passage, and yield each
            window's output.
            """
            path = replacement.onnx if replacement else self._path(network)
            if replacement:
                network, piece = replacement.adapt_input(instrument, network, piece, query)
            for encoding, output in self._encoder(path).read(piece, network.window):
                if stopped.is_set():
                    raise CancelledError
                yield Window(encoding, output, network.outputs)

        if replacement and instrument.plain:
            return instrument.plain(query, read)
        return instrument.annotate(query, read)

    def _encoder(self, path: Path) -> "Encoder":
        """Return the network at this path, loading it on first use."""
        from polbias_tui.engines.instruments.runtime import Encoder

        with self._loading:
            if path not in self._encoders:
                self._encoders[path] = Encoder(path, self._say)
                return_free_memory()  # Loading leaves much of it behind.
            return self._encoders[path]

    def _uses_quantised(self) -> bool:
        """Tell whether to use the quantised networks.

        CUDA has no kernel for their integer products, and no need of them.
        """
        from polbias_tui.engines.instruments.runtime import has_cuda

        return self._quantised and not has_cuda()

    def _path(self, network: Network) -> Path:
        """Return where a network's ONNX file is cached. The name changes with its weights and layout."""
        version = _weights_digest(network, self._uses_quantised())
        backbone = f"{Path(network.backbone.repository).name}-{network.backbone.revision[:8]}"
        return cache_folder() / "instruments" / backbone / f"{network.name}-{version}.{_LAYOUT}.onnx"


def _weights_digest(network: Network, quantised: bool) -> str:
    """Return a digest of a network's adapter and of the way in which it is built.

    It changes when the network's labels could.
    """
    adapter = adapter_file(network)
    return digest(adapter and _hash(adapter), quantised, _EXPORT)[:12]


@cache
def _hash(path: Path) -> str:
    """Return the SHA-256 of a shipped file, so that an instrument's version changes when the file does."""
    return hashlib.sha256(path.read_bytes()).hexdigest()
