"""Parses with the output of `arcbeam export --output_format=stablehlo`, using JAX and not arcbeam.

python run_stablehlo.py FOLDER < one-tokenised-sentence-a-line > parses.jsonl
"""

import itertools
import json
import re
import sys
import unicodedata
from pathlib import Path
from typing import Any

import jax
import numpy as np

UNKNOWN, FIRST_ID = 2, 3
QUOTES = str.maketrans("‘’‚“”„", "'''" + '"""')


def clipped(form: str) -> str:
    form = form if len(form) <= 64 else form[:32] + form[-32:]
    return unicodedata.normalize("NFC", form).translate(QUOTES)


def normalized(form: str) -> str:
    return re.sub(r"\d", "0", clipped(form).lower())


def features(form: str) -> list[str]:
    def kind(c: str) -> str:
        letter = "X" if c.isupper() else "x" if c.islower() else "a"
        return letter if c.isalpha() else "d" if c.isdigit() else c

    word, is_capital = normalized(form), form[:1].isupper()
    shape = re.sub(r"(.)\1+", r"\1\1", "".join(map(kind, clipped(form))))[:12]
    return [
        *(f"w{word}", f"x{shape}", f"L{min(len(word), 12)}{shape[:2]}"),
        *(f"{size}{word[:size]}" for size in range(1, 5)),
        *(name + word[-size:] for size, name in enumerate("abcde", 1)),
        "lC"[is_capital] + word[-3:],
        f"W{shape[:2]}{word}" if is_capital else "",
    ]


class Exported:
    def __init__(self, folder: Path) -> None:
        self.names = json.loads((folder / "export.json").read_bytes())
        self.names.setdefault("folding", {"characters": {}, "signs": {}})  # format version 1
        self.functions = {
            path.stem: jax.export.deserialize(bytearray(path.read_bytes()))
            for path in folder.glob("*.jaxexport")
        }
        self.ids = {
            key: dict(zip(self.names[key], itertools.count(FIRST_ID)))
            for key in ("features", "words", "vectors")
        }

    def folded(self, form: str) -> str:
        characters, signs = (self.names["folding"][key] for key in ("characters", "signs"))
        if form[0] in signs and not any(map(str.isalnum, form)):
            return signs[form[0]]
        return "".join(characters.get(c, c) for c in form) or form

    def parse(self, sentences: list[list[str]]) -> list[dict[str, Any]]:
        """At most `rows` sentences, of at most `row_words` words each."""
        shape = self.names["rows"], self.names["row_words"]
        lengths = np.zeros(shape[0], np.int32)
        lengths[: len(sentences)] = list(map(len, sentences))

        def encode(key: str, extract: Any = lambda form: [normalized(form)]) -> np.ndarray:
            ids = np.zeros((*shape, len(extract("a"))), np.int32)
            for row, forms in enumerate(sentences):
                for place, form in enumerate(forms):
                    ids[row, place] = [
                        self.ids[key].get(name, UNKNOWN) for name in extract(self.folded(form))
                    ]
            return ids

        def call(name: str, *columns: np.ndarray) -> dict[str, np.ndarray]:
            # The last column, a pretrained vector's row, is left off where there is no use for it.
            function = self.functions[name]
            inputs = np.concatenate(columns, axis=-1)[..., : function.in_avals[0].shape[-1]]
            return jax.device_get(function.call(inputs, lengths))

        found = {"tags": np.full((*shape, 3), UNKNOWN, np.int32)}
        if "tagger" in self.functions:
            found = call("tagger", encode("features", features), encode("vectors"))
        if "vectors" in found:
            found |= call("search", found["vectors"])
        else:
            found |= call("search", encode("words"), found["tags"], encode("vectors"))
        return [self._decode(found, row, len(forms)) for row, forms in enumerate(sentences)]

    def _decode(self, found: dict[str, np.ndarray], row: int, length: int) -> dict[str, Any]:
        def names(key: str, ids: np.ndarray) -> list[str]:
            return [self.names[key][n - FIRST_ID] if n >= FIRST_ID else "_" for n in ids[:length]]

        actions = found["actions"][row] if "actions" in found else []
        return {
            "upos": names("upos", found["tags"][row, :, 0]),
            "heads": found["heads"][row, :length].tolist(),
            "labels": names("labels", found["labels"][row]),
            "actions": [self.names["actions"][number] for number in actions if number >= 0],
        }


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        sys.exit(__doc__)
    if not Path(arguments[0], "export.json").is_file():
        sys.exit(f"{arguments[0]}: has no export.json, which `arcbeam export` writes")
    model = Exported(Path(arguments[0]))
    rows, limit = model.names["rows"], model.names["row_words"]
    lines = ((number, line.split()) for number, line in enumerate(sys.stdin, 1) if line.strip())
    while batch := dict(itertools.islice(lines, rows)):
        for number, forms in batch.items():
            if len(forms) > limit:
                sys.exit(f"<stdin>:{number}: more words than the export's --row_words={limit}")
        print(*map(json.dumps, model.parse(list(batch.values()))), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
