"""The contract of a trainer."""

from abc import ABC, abstractmethod
from typing import ClassVar, TypeVar

from seqlabel.inference.model import Model
from seqlabel.training.dataset import Data

ModelT = TypeVar("ModelT", bound=Model)


class Trainer(ABC):
    """Learns a model's parameters. Write one as a dataclass of its options."""

    plugin_kind: ClassVar[str] = "trainer"

    @abstractmethod
    def train(self, hmm: ModelT, data: Data) -> ModelT:
        """Return `hmm.replace(...)` with new parameters, and a `Training` under the key `training`."""
