"""The encoder of BERT (Devlin et al. 2019), which RoBERTa and their relatives share."""

import functools
import math

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from parser.config.transformer_shape import TransformerShape
from parser.devices.arrays import take
from parser.models.layers.dropout import dropout
from parser.models.layers.matmul import Dense

# Not trained: the pieces that a treebank lacks stay comparable with those that it has.
FROZEN = "piece_embedding"
ACTIVATIONS = {
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x / math.sqrt(2))),
    "gelu_new": nn.gelu,
    "relu": nn.relu,
}

Ids = Int[Array, "rows places"]
States = Float[Array, "rows places size"]

# Pretrained weights replace these, so drawing random ones would be wasted.
_Dense = functools.partial(Dense, kernel_init=nn.initializers.zeros)


class Layer(nn.Module):
    architecture: TransformerShape
    dropout: float

    @nn.compact
    def __call__(self, states: States, sees: Bool[Array, "rows 1 places places"]) -> States:
        shape = self.architecture

        def add(name: str, old: States, inputs: Array) -> States:
            update = dropout(self, _Dense(shape.size, name=name)(inputs), self.dropout)
            return nn.LayerNorm(shape.epsilon, name=f"{name}_norm")(old + update)

        def by_head(name: str) -> Array:
            values = _Dense(shape.size, name=name)(states)
            return values.reshape(*states.shape[:2], shape.num_heads, -1).swapaxes(1, 2)

        queries, keys, values = map(by_head, ("query", "key", "value"))
        scores = queries @ keys.swapaxes(2, 3) / math.sqrt(keys.shape[-1])
        attention = dropout(self, nn.softmax(jnp.where(sees, scores, -jnp.inf)), self.dropout)
        states = add("attended", states, (attention @ values).swapaxes(1, 2).reshape(states.shape))
        inner = ACTIVATIONS[shape.activation](_Dense(shape.inner_size, name="inner")(states))
        return add("output", states, inner)


class Transformer(nn.Module):
    """A row may hold several sentences, each of which attends to its own segment alone."""

    architecture: TransformerShape
    dropout: float = 0.0

    @nn.compact
    def __call__(self, pieces: Ids, segments: Ids) -> States:
        shape, zeros = self.architecture, nn.initializers.zeros
        by_piece = self.param(FROZEN, zeros, (shape.num_pieces, shape.size))
        by_position = self.param("position_embedding", zeros, (shape.window, shape.size))
        same = segments[:, :, None] == segments[:, None]
        positions = jnp.tril(same, -1).sum(axis=-1)
        states = take(jax.lax.stop_gradient(by_piece), pieces) + take(by_position, positions)
        states = nn.LayerNorm(shape.epsilon, name="embedding_norm")(states)
        states = dropout(self, states, self.dropout)
        for number in range(shape.num_layers):
            states = Layer(shape, self.dropout, name=f"layer{number}")(states, same[:, None])
        return states
