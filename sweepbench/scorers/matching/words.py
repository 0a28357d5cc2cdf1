"""Splits text in any script into the words that overlap compares.

Retrieval has its own tokeniser, `ranking.keywords`, which stored sweeps depend on and which must
not change. It is used here only for the scripts that put spaces around their words.
"""

import unicodedata
from itertools import accumulate, groupby

import regex

from sweepbench.scorers.matching.ranking import keywords

# Unicode's line-break class SA holds Thai, Lao, Khmer and Burmese, which need a dictionary.
_SOUTH_EAST_ASIAN = r"\p{Line_Break=SA}"
_KATAKANA = r"\p{Katakana}\u30fc"
_RUN = regex.compile(
    rf"(?P<korean>\p{{Hangul}}+)|[\p{{Han}}\p{{Hiragana}}{_KATAKANA}{_SOUTH_EAST_ASIAN}]+"
)
# Normalising would take Thai's vowel "am" apart, and the dictionary would not know the word.
_NORMALISED = regex.compile(rf"[^{_SOUTH_EAST_ASIAN}]+")
_LOAN_WORD = regex.compile(rf"[{_KATAKANA}]+")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")
# A dictionary holds "Beijing City" as one word, and it names the same place as "Beijing".
_KIND_OF_PLACE = regex.compile(r"(?<=\p{Han}{2})[市省県县縣都府州区區]$")
# Korean joins particles and the verb "to be" to a noun, and ICU does not split them off.
_KOREAN_ENDING = regex.compile(
    r"(?:특별시|광역시|시)?"
    r"(?:에서|에게|으로|부터|까지|보다|처럼|라고|라는|[은는이가을를의에와과도만로들서써랑나요야죠다]){0,3}"
    r"(?:입니다|입니까|이?었\w*|였\w*|예요|이?[며고지]|이?지만|인데\w*|인|임|일)?"
)
_LONGEST_ENDING = 12
_STOP_WORDS = frozenset(
    "的 是 了 在 和 与 與 为 為 คือ เป็น ของ ที่ และ ใน ครับ ค่ะ คะ 입니다 그리고 및".split()  # noqa: SIM905
)


class Words:
    """The keywords of a text, in order, and a test of whether it holds another text's keyword."""

    def __init__(self, text: str) -> None:
        self.keywords: list[str] = []
        self._held: set[str] = set()
        # Each stretch of unspaced text, with the places where its words start and end.
        self._runs: list[tuple[str, set[int]]] = []
        start = 0
        text = _normalised(text) if _RUN.search(unicodedata.normalize("NFKC", text)) else text
        for run in _RUN.finditer(text):
            self.keywords += keywords(text[start : run.start()])
            add = self._add_korean if run["korean"] else self._add_unspaced
            add(run[0])
            start = run.end()
        self.keywords += keywords(text[start:])
        self._held.update(self.keywords)

    def __contains__(self, word: str) -> bool:
        # Out of context a name may be split differently, so it may span several words here.
        return word in self._held or any(
            found.start() in bounds and found.end() in bounds
            for run, bounds in self._runs
            if word in run
            for found in regex.finditer(regex.escape(word), run, overlapped=True)
        )

    def _add_korean(self, word: str) -> None:
        lengths = range(max(1, len(word) - _LONGEST_ENDING), len(word) + 1)
        stems = [word[:n] for n in lengths if _KOREAN_ENDING.fullmatch(word, n)]
        self._held.update(stems)
        if word not in _STOP_WORDS:
            # A stem of one syllable is likelier a noun cut short, as 인 would be of 인도 (India).
            self.keywords.append(next((stem for stem in stems if len(stem) > 1), word))

    def _add_unspaced(self, run: str) -> None:
        words = _split(run)
        self._runs.append((run, {0, *accumulate(map(len, words))}))
        self._held.update(_KIND_OF_PLACE.sub("", word) for word in words)
        self.keywords += [
            _KIND_OF_PLACE.sub("", word)
            for word in _with_loan_words_whole(words)
            # Words in hiragana alone are nearly all particles and endings.
            if word not in _STOP_WORDS and not _HIRAGANA.fullmatch(word)
        ]


def _normalised(text: str) -> str:
    # As a separate word, a raised digit cannot join the number before it.
    spaced = regex.sub(r"(?<=\d)(?=\p{No})", " ", text)
    return _NORMALISED.sub(lambda part: unicodedata.normalize("NFKC", part[0]), spaced)


def _split(run: str) -> list[str]:
    # Imported late, since loading ICU takes time that most sweeps need not spend.
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "und"))


def _with_loan_words_whole(words: list[str]) -> list[str]:
    """ICU splits foreign names, and half of "New York" must not be found in "New Delhi"."""
    whole = []
    for is_loan, group in groupby(words, key=lambda word: bool(_LOAN_WORD.fullmatch(word))):
        parts = list(group)
        whole += ["".join(parts)] if is_loan else parts
    return whole
