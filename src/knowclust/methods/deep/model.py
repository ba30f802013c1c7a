"""What one fit trains."""

import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn

from knowclust.methods.deep.engine import Engine
from knowclust.methods.deep.inputs import Inputs, map_rows
from knowclust.methods.deep.network import Network, log_assignment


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
        return map_rows(lambda batch: self.assign(encode(batch)), self.inputs)

    def codes(self, exact: bool = True) -> Tensor:
        """The codes of all rows, likewise."""
        codes = map_rows(self.network.encoder if exact else self.encode, self.inputs)
        if not codes.square().sum().isfinite():
            raise FloatingPointError("the codes became NaN or infinite; lower pretrain_rate, or use scale='auto'")
        return codes

    def place_centres(self, n_init: int, seed: int) -> None:
        """Put the centres where the best of `n_init` runs of k-means on the codes has them."""
        # In float64, so that the order in which k-means's threads add up does not reach the float32 centres.
        kmeans = KMeans(len(self.centres), n_init=n_init, random_state=seed).fit(self.codes().cpu().double().numpy())
        self.centres.data.copy_(torch.from_numpy(kmeans.cluster_centers_))
