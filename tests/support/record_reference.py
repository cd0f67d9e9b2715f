"""Records what the transformers library computes, so that the tests need no PyTorch.

pip install torch transformers && python -m tests.support.record_reference
"""

import json
import tempfile
from pathlib import Path

from tests.support.encoders import FAMILIES, MINILM, SENTENCES, write_checkpoint

REFERENCE = Path(__file__).parents[1] / "data" / "transformers_outputs.json"
KEPT = 4  # dimensions of a word's vector


def word_vectors(name, tokenizer):
    """Each sentence is encoded alone, and a word gets the mean of its pieces."""
    import transformers

    model, vectors = transformers.AutoModel.from_pretrained(name).eval(), []
    for words in SENTENCES:
        pieces = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        states = model(input_ids=pieces["input_ids"]).last_hidden_state[0, :, :KEPT]
        for number in range(len(words)):
            mean = states[[owner == number for owner in pieces.word_ids()]].mean(dim=0)
            vectors.append([round(value, 5) for value in mean.tolist()])
    return vectors


if __name__ == "__main__":
    from transformers import AutoTokenizer, PreTrainedTokenizerFast

    outputs = {MINILM: word_vectors(MINILM, AutoTokenizer.from_pretrained(MINILM))}
    with tempfile.TemporaryDirectory() as scratch:
        for family in FAMILIES:
            folder = write_checkpoint(Path(scratch, family), family)
            tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
            outputs[family] = word_vectors(folder, tokenizer)
    lines = (f"{json.dumps(name)}: {json.dumps(vectors)}" for name, vectors in outputs.items())
    REFERENCE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
