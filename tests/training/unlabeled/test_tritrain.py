import json
from collections import Counter

import pytest

import parser
from parser.training.unlabeled import agreement
from parser.training.unlabeled.silver_filter import Selection
from tests.support.helpers import SAMPLE, conllu_of, write

GOLD = list(parser.read(SAMPLE))


def spoiled(numbers, column="deprels", value="dep"):
    sentences = [sentence.copy() for sentence in GOLD]
    for number in numbers:
        getattr(sentences[number], column)[0] = value
    return sentences


def silver_in(path):
    """Without the notes on its teachers."""
    sentences = list(parser.read(path))
    sentences[0].drop_comments("teacher_data", "teacher_engine")
    return sentences


def test_only_identical_labelled_trees_are_kept_and_they_are_scored(arcbeam, tmp_path):
    first, second = spoiled([0, 1]), spoiled([0, 2])
    second[3].heads[0] = None
    second[4].upos[0] = "X"
    for sentences in (first, second):
        sentences[5].heads = [0] * len(sentences[5])
    for name, sentences in {"a": first, "b": second}.items():
        write(tmp_path / name, conllu_of(sentences))
    code, out, _ = arcbeam("tritrain", "--parsers=a,b", "--output=silver.conllu.gz", "--json")
    kept = [first[0], first[4], *first[6:]]
    assert code == 0 and list(parser.read(tmp_path / "silver.conllu.gz")) == kept
    words, text = sum(map(len, kept)), json.loads(out)["text"]
    assert (text["agreement"], text["agreed_mean_length"]) == (90, round(words / 36, 2))

    for name, sentences in {"c": first, "d": second}.items():
        write(
            tmp_path / name,
            conllu_of(
                [*sentences, *3 * [parser.Sentence(*[["x"]] * 5, [0], ["root"], ["_"], ["_"])]]
            ),
        )
    options = "--parsers=c,d", "--output=new", f"--gold={SAMPLE}", "--gold_parses=a,b"
    report = json.loads(arcbeam("tritrain", *options, "--json").out)
    assert report["gold"]["agreed_LAS"] == round(100 * (words - 1) / words, 2)
    assert (report["gold"]["agreement"], report["gold"]["agreed_UAS"]) == (90, 100)
    assert (report["kept"]["sentences"], report["kept"]["duplicates"]) == (1, 38)
    assert "agreement" in arcbeam("tritrain", *options, "--overwrite").out


def test_a_killed_run_continues_without_losing_or_repeating(arcbeam, tmp_path, tiny, monkeypatch):
    write(tmp_path / "other.conllu", conllu_of(GOLD))
    command = "tritrain", f"--parsers={tiny},other.conllu", "--shard_words=60"
    worker, labelled = agreement.AgreementTask.worker, []
    model = parser.load(tiny)
    monkeypatch.setattr(agreement, "load", lambda *_: model)

    def failing_worker(task):
        label = worker(task)

        def counted(shard):
            labelled.append(shard[0].line)
            if len(labelled) == 3:
                raise KeyboardInterrupt
            return label(shard)

        return counted

    monkeypatch.setattr(agreement.AgreementTask, "worker", failing_worker)
    assert arcbeam(*command, "--output=silver").code == 130
    assert not (tmp_path / "silver").exists()
    refused = arcbeam(*command, "--output=silver", "--shard_words=70")
    assert refused.code == 1 and "with other shard_words" in refused.err
    assert "continuing after 2 shards" in arcbeam(*command, "--output=silver").err
    assert sorted(Counter(labelled).values())[-2:] == [1, 2]
    parsed = model.parse(GOLD)
    agreed = [p for p, g in zip(parsed, GOLD) if (p.heads, p.deprels) == (g.heads, g.deprels)]
    assert 5 < len(agreed) < 40 and silver_in(tmp_path / "silver") == agreed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["other.conllu", "silver"]

    labelled[:] = [0, 0, 0]
    report = parser.tritrain(SAMPLE, tmp_path / "up", parsers=tiny, max_words=50, shard_words=60)
    assert len(labelled) == 4, "labelling stops with the budget"
    kept = silver_in(tmp_path / "up")
    assert kept == parsed[: len(kept)] and 35 < report["kept"]["words"] <= 50


def test_unsure_sentences_are_left_out_whether_the_parser_is_a_model_or_a_file(tmp_path, tiny):
    parsed = parser.load(tiny).parse(GOLD, confidence=True)
    means = [sum(word.confidence for word in sentence) / len(sentence) for sentence in parsed]
    least = sum(sorted(set(means))[9:11]) / 2
    sure = [sentence for sentence, mean in zip(parsed, means) if mean > least]
    file = write(tmp_path / "parsed", conllu_of(parsed))
    for paths, name in ((SAMPLE, tiny), ([], file)):
        parser.tritrain(paths, tmp_path / "out", parsers=name, min_confidence=least, overwrite=True)
        assert 10 < len(sure) <= 30 and silver_in(tmp_path / "out") == sure


def test_lengths_are_matched_to_the_treebank():
    selection = Selection(3000, [3] * 10 + [30] * 2, [])
    text = (parser.Sentence.from_words([str(n)] * k) for n in range(500) for k in (3, 12, 30))
    assert Counter(map(len, filter(selection.accept, text))) == {3: 333, 30: 66}
    assert selection.is_full


def test_lengths_that_the_text_lacks_are_named(arcbeam, tmp_path):
    write(tmp_path / "a", conllu_of(s for s in GOLD if len(s) <= 10))
    lengths = write(tmp_path / "t", SAMPLE.read_text().replace("\tThe\t", "\tA\t"))
    options = "--parsers=a", "--output=out", "--max_words=100", f"--match_lengths={lengths}"
    code, _, err = arcbeam("tritrain", *options)
    assert code == 0 and "too few agreed sentences of these lengths" in err and "11-15" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--parsers=a,short", "short: ends before sentence 40"),
        ("--parsers=a,other", "other:5: word 1 is 'Zork'"),
        ("--parsers=a,wrong", "nothing to keep: of 40 sentences, the parsers agree on 0"),
        ("--parsers=a,a", "the two parsers are the same"),
        ("--parsers=a,short,other", "name two parsers"),
        ("--parsers=a,nowhere", "nowhere: no such model"),
        ("--parsers=a short", "the sentences of a are the input"),
        ("--parsers=en", "name one or more files"),
        ("--parsers=en -", "needs regular files"),
        ("--parsers=a --match_lengths=a", "give one with --max_words"),
        ("--parsers=a --gold=a", "--gold_parses must name one file for each"),
        ("--parsers=a --output=short", "short: exists already"),
        ("--parsers=a --min_confidence=90", "min_confidence must be at least 0 and below 1"),
        ("--parsers=a --min_confidence=0.9", "a:5: --min_confidence needs Confidence="),
        ("--parsers=a --workers=0", "workers must be at least 1"),
    ],
)
def test_what_cannot_be_labelled_is_refused(arcbeam, tmp_path, arguments, message):
    files = {"a": GOLD, "short": GOLD[:-1], "other": spoiled([0], "forms", "Zork")}
    for name, sentences in (files | {"wrong": spoiled(range(40))}).items():
        write(tmp_path / name, conllu_of(sentences))
    code, _, err = arcbeam("tritrain", "--output=out", *arguments.split())
    assert code == 1 and message in err
    assert len(list(tmp_path.iterdir())) == 4
