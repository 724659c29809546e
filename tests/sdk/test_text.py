import chitchat_dataset
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import BertWordPieceTokenizer

from heedful.bundle import DEFAULT, Bundle
from heedful.text.normaliser import Normaliser
from heedful.text.tokeniser import PIECE

ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=200)


@pytest.fixture(scope="module")
def tokeniser():
    return Bundle().tokeniser()


def test_token_ids_equal_those_of_tokenizers_on_all_of_chitchat(tokeniser):
    reference = BertWordPieceTokenizer(str(DEFAULT / "vocab.txt"))
    turns = (turn for chat in chitchat_dataset.Dataset().values() for turn in chat["messages"])
    messages = [tokeniser.normaliser.words(message["text"]) for turn in turns for message in turn]
    expected = reference.encode_batch([" ".join(w) for w in messages], add_special_tokens=False)
    assert len(messages) > 258_000
    assert [tokeniser.wordpiece.encode(words) for words in messages] == [e.ids for e in expected]


@pytest.mark.parametrize(
    "disguised",
    [
        "SUCH A Pathetic LOSER",
        "such a pat\u200bhe\u00adtic lo\u2060ser",
        "such a pathetic\u200bloser",
        "𝓼𝓾𝓬𝓱 𝓪 𝓹𝓪𝓽𝓱𝓮𝓽𝓲𝓬 𝓵𝓸𝓼𝓮𝓻",
        "ｓｕｃｈ ⓐ ᴘᴀᴛʜᴇᴛɪᴄ 🅻🅾🆂🅴🆁",
        "suсh а раthеtiс lοser",
        "such a p̸a̴t̷h̵e̶t̸i̷c̴ lósér",
        "5uch a p@th3t1c 1o$er",
        "such a  p a t h e t i c l o s e r",
        "s u c h  a  p.a.t.h.e.t.i.c  l-o-s-e-r",
        "suuuuch a patheeeetic loserrrrr",
        "sucha patheticloser",
        "such_a_pathetic lo.ser",
    ],
)
def test_disguises_are_undone(tokeniser, disguised):
    assert tokeniser.normaliser.words(disguised) == ["such", "a", "pathetic", "loser"]


@pytest.mark.parametrize("text", ["see you at 10am on the 1st", "it costs 455", "off to clitheroe"])
def test_numbers_and_names_are_left_alone(tokeniser, text):
    assert tokeniser.normaliser.words(text) == text.split()


def test_an_emoji_is_read_by_its_name_and_parted_from_its_word(tokeniser):
    assert " ".join(tokeniser.normaliser.words("clown🤡👍🏾")) == "clown ¤ clown ¤ thumbs up"


def test_only_a_row_of_emoji_loses_its_repeats(tokeniser):
    words = tokeniser.normaliser.words("🐷🐷 🤡🐷 ⓖⓞⓞⓓ 🐷")
    assert " ".join(words) == "¤ pig ¤ clown good ¤ pig"


def test_without_a_lexicon_case_accents_and_vowel_signs_are_kept():
    words = Normaliser(lowercase=False).words("Grüße, नमस्ते 你好")
    assert words == ["Grüße", ",", "नमस्ते", "你", "好"]


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("are you coming to practice later", True),
        ("omg hahahaha ikr", True),
        ("Siobhan", True),
        ("", True),
        ("👍", True),
        ("mañana vamos todos juntos a la playa", False),
        ("Завтра мы идём в школу", False),
        ("明天我们一起去公园", False),
    ],
)
def test_text_is_understood_only_if_most_of_it_is_readable(tokeniser, text, understood):
    assert tokeniser.read(text).understood is understood


@pytest.mark.parametrize("text", ["write to jo@example.com", "see you @ 5", "awww.so cute", "🎂🎉"])
def test_text_with_no_link_mention_or_row_of_emoji_is_read_once(tokeniser, text):
    assert len(tokeniser.read(text).pieces) == 1


@given(ANY_TEXT)
def test_any_text_gives_tokens_of_the_vocabulary(tokeniser, text):
    tokens = tokeniser.read(text).tokens
    assert set(tokens) <= set(tokeniser.wordpiece.ids.values()) - {tokeniser.wordpiece.unknown}


@given(st.integers(0, 300), st.sets(st.integers(0, 300)))
def test_pieces_are_short_and_leave_no_token_out(tokeniser, length, stops):
    stop = tokeniser.wordpiece.ids["."]
    tokens = [stop if at in stops else 5000 + at for at in range(length)]
    pieces = [piece[1:-1] for piece in tokeniser.cut(tokens)]
    assert max(map(len, pieces)) <= PIECE
    assert {token for piece in pieces for token in piece} == set(tokens)
