"""Tiny pretrained encoders with random weights, in the files that Hugging Face uses."""

import json
import string

import numpy as np
import safetensors.numpy

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert")
SENTENCES = [
    ["The", "parser", "does", "n't", "need", "tokens", "."],
    ["Zoë", "paid", "$", "1,250", "in", "東京", "!"],
    ["Yes"],
]
SIZE, INNER_SIZE, LAYERS, WINDOW = 16, 24, 2, 64

SPECIALS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
CHARACTERS = string.ascii_lowercase + string.digits + string.punctuation
PAIRS = [a + b for a in "aeioustrn" for b in "aeioustrnhdlc"]
VOCABULARY = SPECIALS + [mark + p for mark in ("", "##") for p in (*CHARACTERS, *PAIRS)]


def tokenizer():
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": number, "content": piece, "special": True, **plain}
            for number, piece in enumerate(SPECIALS)
        ],
        "normalizer": {"type": "BertNormalizer", "strip_accents": None}
        | dict.fromkeys(("clean_text", "handle_chinese_chars", "lowercase"), True),
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 2]},
        "model": {
            **{"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"},
            "max_input_chars_per_word": 100,
            "vocab": {piece: number for number, piece in enumerate(VOCABULARY)},
        },
    }


def write_checkpoint(folder, family):
    positions = WINDOW if family in ("bert", "distilbert") else WINDOW + 2
    config = {"model_type": family, "vocab_size": len(VOCABULARY), "pad_token_id": 1}
    config |= {"max_position_embeddings": positions}
    tables = {"word": len(VOCABULARY), "position": positions}
    if family == "distilbert":
        config |= {"dim": SIZE, "hidden_dim": INNER_SIZE, "n_layers": LAYERS, "n_heads": 2}
        config |= {"activation": "relu"}
        stack, up, down = "transformer", "ffn.lin1", "ffn.lin2"
        square = [f"attention.{name}_lin" for name in ("q", "k", "v", "out")]
        norms = ["sa_layer_norm", "output_layer_norm"]
    else:
        config |= {"hidden_size": SIZE, "intermediate_size": INNER_SIZE, "layer_norm_eps": 0.01}
        config |= {"num_hidden_layers": LAYERS, "num_attention_heads": 2}
        config |= {"hidden_act": "gelu_new" if family == "camembert" else "gelu"}
        tables["token_type"] = 2
        stack, up, down = "encoder", "intermediate.dense", "output.dense"
        square = [
            f"attention.{n}" for n in ("self.query", "self.key", "self.value", "output.dense")
        ]
        norms = ["attention.output.LayerNorm", "output.LayerNorm"]
    layer = dict.fromkeys(square, (SIZE, SIZE)) | dict.fromkeys(norms, (SIZE,))
    layer |= {up: (INNER_SIZE, SIZE), down: (SIZE, INNER_SIZE)}
    modules = {f"{stack}.layer.{n}.{name}": layer[name] for n in range(LAYERS) for name in layer}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, SIZE) for name, rows in tables.items()}
    for name, shape in (modules | {"embeddings.LayerNorm": (SIZE,)}).items():
        weight, bias = (
            ("gamma", "beta") if family == "bert" and "Norm" in name else ("weight", "bias")
        )
        shapes |= {f"{name}.{weight}": shape, f"{name}.{bias}": shape[:1]}
    # The legacy generator, because its stream is frozen and the recorded outputs depend on it.
    rng = np.random.RandomState(0)
    prefix = family if family in ("bert", "distilbert") else "roberta"
    weights = {
        f"{prefix}.{name}": rng.normal(
            len(shape) == 1 and name.endswith(("weight", "gamma")), 0.3, shape
        ).astype("f")
        for name, shape in shapes.items()
    }
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer()))
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    return folder
