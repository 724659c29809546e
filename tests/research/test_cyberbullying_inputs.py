"""Posts, word vectors and lexicons, as their holders have them."""

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from heedful.errors import InputError
from heedful.signals import EMOTIONS
from heedful_export.data.rows import Row
from heedful_research.cyberbullying import data, emotions, words

FELT = dict(
    zip(EMOTIONS, ["shout", "wait", "slime", "dark", "laugh", "tear", "shock", "oath"], strict=True)
)
LEXICON = {name: [word] for name, word in FELT.items()}
CELLS = [(w, name, int(FELT.get(name) == w)) for w in FELT.values() for name in (*FELT, "negative")]


def posts(prefix, count=200):
    return [Row(f"{prefix} {n}", {"abuse": float(n % 2)}) for n in range(count)]


def lines(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def test_preprocessing_leaves_the_stems_of_content_words():
    text = "RT @sam: The CATS were running &amp; jumping 42 times! https://example.org/x"
    assert words.stems(text) == ["cat", "run", "jump", "time"]


@given(st.text())
def test_any_text_gives_words_without_spaces(text):
    assert all(word.split() == [word] for word in words.stems(text))


@pytest.mark.parametrize(("reading", "anger"), [("product", 0.1), ("share", 0.4), ("none", 0)])
def test_two_angry_words_of_five_score_by_equation_4(reading, anger):
    scores = emotions.scores([["shout", "bus", "shout", "cat", "late"], []], LEXICON, reading)
    assert scores == pytest.approx(np.array([[anger] + [0] * 7, [0] * 8]))


def test_a_derived_lexicon_leaves_out_words_that_go_with_every_emotion():
    rows = [Row(f"{w} today", {n: float(n == name) for n in FELT}) for name, w in FELT.items()]
    assert emotions.derive_lexicon(3 * rows) == LEXICON


@pytest.mark.parametrize(
    "text",
    [
        lines(CELLS, "\t"),
        "NRC lexicon\nTerms of use, in brief: cite it.\n\n....\n" + lines(CELLS, "\t"),
        "Word;Emotion;Association\n" + lines(CELLS, ";").upper() + ";;\n",
        lines(
            [
                ("English Word", *FELT),
                *((w, *(int(w == v) for v in FELT.values())) for w in FELT.values()),
            ],
            ",",
        ),
    ],
    ids=["word-level", "with terms", "from a spreadsheet", "wide"],
)
def test_nrcs_layouts_give_one_lexicon(tmp_path, text):
    (tmp_path / "nrc.txt").write_text(text)
    assert emotions.read_lexicon(tmp_path / "nrc.txt") == LEXICON


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("shout\tanger\t1\n", "no word for anticipation"),
        ("shout\tanger\t1\nwait\tanticipation\n", "line 2 does not fit"),
        ("shout\tanger\tvery\n", "line 1: anger is 'very'"),
    ],
)
def test_a_broken_lexicon_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "nrc.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        emotions.read_lexicon(tmp_path / "nrc.txt")


@pytest.mark.parametrize("name", ["words.txt", "words.bin", "words.bin.gz", "glove.txt"])
def test_a_stem_takes_the_vector_of_its_commonest_form(tmp_path, name):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["cats", "cat", "Paris", "unused"], np.arange(8.0).reshape(4, 2))
    vectors.save_word2vec_format(
        str(tmp_path / name), binary=".bin" in name, write_header="words" in name
    )
    found = words.read_vectors(tmp_path / name, ["A cat, two cats in Paris"])
    assert {stem: list(vector) for stem, vector in found.items()} == {"cat": [0, 1], "pari": [4, 5]}


@pytest.mark.parametrize(
    "text", ["", "text,label\nhello,1\n", "dog 1 2\n", "cat nan 2\n", "9 2\ncat 1 2\n"]
)
def test_a_file_without_vectors_for_the_posts_is_refused(tmp_path, text):
    (tmp_path / "words.txt").write_text(text)
    with pytest.raises(InputError, match=r"words\.txt"):
        words.read_vectors(tmp_path / "words.txt", ["cat"])


def test_word2vec_gives_300_features_for_each_common_stem():
    vectors = words.train_vectors(["cats jumping", "cat jumps", "the cat jumped once, wow"])
    assert {stem: len(vector) for stem, vector in vectors.items()} == {"cat": 300, "jump": 300}


def test_the_papers_own_file_is_dealt_among_four_clients(tmp_path):
    rows = [("index", "Text", "oh_label"), *((n, f"post {n}", n % 2) for n in range(40))]
    (tmp_path / "paper.csv").write_text(lines(rows, ","))
    silos = data.read_silos([tmp_path / "paper.csv"]).values()
    assert [len(silo) for silo in silos] == [10] * 4
    assert sum(row.labels["abuse"] for silo in silos for row in silo) == 20


def test_files_of_one_name_stay_separate_silos(tmp_path):
    paths = [tmp_path / silo / "posts.csv" for silo in ("north", "south")]
    for path in paths:
        path.parent.mkdir()
        path.write_text(f"text,label\n{path.parent.name},1\n")
    assert [rows[0].text for rows in data.read_silos(paths).values()] == ["north", "south"]


def test_no_text_is_held_twice_and_word2vec_reads_no_held_out_one():
    split = data.split({"a": posts("post"), "b": posts("POST ") + posts("other")}, 150)
    assert len({" ".join(text.lower().split()) for text in split.texts}) == len(split.texts) == 300
    held_out = {split.texts[n] for n in np.flatnonzero(split.parts != data.TRAIN)}
    assert held_out and not held_out & set(split.unlabelled)


def test_a_silo_with_one_class_is_refused():
    with pytest.raises(InputError, match="'b' has too few"):
        data.split({"a": posts("post"), "b": posts("other")[::2]}, None)
