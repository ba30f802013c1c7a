"""What one fit trains."""

import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn

from knowclust.methods.deep.engine import Engine
from knowclust.methods.deep.inputs import CHUNK_ROWS, Inputs, map_rows
from knowclust.methods.deep.network import Network, log_assignment

GPU_CHUNK_ENTRIES = 2**25  # in the widest array of a pass over all rows; small chunks would leave a GPU waiting


class Model(nn.Module):
    """An autoencoder and cluster centres among its codes, tied to the rows being clustered."""

    def __init__(self, network: Network, n_clusters: int, exponent: float, inputs: Inputs, engine: Engine) -> None:
        super().__init__()
        self.network, self.exponent, self.inputs, self.engine = network, exponent, inputs, engine
        self.centres = nn.Parameter(torch.zeros(n_clusters, network.code_size, dtype=torch.float32))
        self.to(engine.device, torch.float32)

    def encode(self, batch: Tensor) -> Tensor:
        return self.engine.run(self.network.encoder, batch)

    def decode(self, codes: Tensor) -> Tensor:
        return self.engine.run(self.network.decoder, codes)

    def assign(self, codes: Tensor) -> Tensor:
        """log S of these codes."""
        return log_assignment(codes, self.centres, self.exponent)

    def log_assignments(self, exact: bool = True) -> Tensor:
        """log S of all rows, without gradients. Unless `exact`, the encoder runs in the training precision."""
        encode = self.network.encoder if exact else self.encode
        return map_rows(lambda batch: self.assign(encode(batch)), self.inputs, self._chunk_rows())

    def codes(self, exact: bool = True) -> Tensor:
        """The codes of all rows, likewise."""
        codes = map_rows(self.network.encoder if exact else self.encode, self.inputs, self._chunk_rows())
        if not codes.square().sum().isfinite():
            raise FloatingPointError("the codes became NaN or infinite; lower pretrain_rate, or use scale='auto'")
        return codes

    @property
    def can_replay(self) -> bool:
        """Whether a step needs nothing from the host, so that it can be part of a CUDA graph."""
        return self.engine.replays and self.inputs.is_dense

    def _chunk_rows(self) -> int:
        if not self.can_replay:
            return CHUNK_ROWS
        widest = max(self.centres.numel(), *(max(weight.shape) for weight in self.network.parameters()))
        return max(CHUNK_ROWS, GPU_CHUNK_ENTRIES // widest)

    def place_centres(self, n_init: int, seed: int) -> None:
        """Put the centres where the best of `n_init` runs of k-means on the codes has them."""
        # In float64, so that the order in which k-means's threads add up does not reach the float32 centres.
        kmeans = KMeans(len(self.centres), n_init=n_init, random_state=seed).fit(self.codes().cpu().double().numpy())
        self.centres.data.copy_(torch.from_numpy(kmeans.cluster_centers_))
