"""The sizes of a pretrained transformer. They come with its weights, so they are not settings."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class TransformerShape:
    num_pieces: int
    window: int  # the most places that it reads at once
    num_layers: int
    num_heads: int
    size: int
    inner_size: int
    activation: str
    epsilon: float
    start_id: int  # [CLS] or <s>
    end_id: int
