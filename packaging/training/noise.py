"""Typing as people do it in a hurry."""

import re
import unicodedata
from random import Random

KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
# Initial consonants, vowels and final consonants that lie side by side on the keyboard, or sound alike.
JAMO_ROWS = ("ᄇᄌᄃᄀᄁᄉᄊ", "ᄆᄂᄋᄅᄒ", "ᄏᄐᄎᄑ", "ᅭᅧᅣᅢᅦ", "ᅩᅥᅡᅵ", "ᅲᅮᅳ", "ᅫᅬᅰ", "ᆸᆽᆮᆨᆺᆻ", "ᆷᆫᆼᆯᇂ")
PARTICLES = {"은": "는", "이": "가", "을": "를", "과": "와", "으로": "로", "이랑": "랑"}
"""After a final consonant, and after a vowel."""
PARTICLE = re.compile(f"(?:{'|'.join([*PARTICLES, *PARTICLES.values()])})(?![가-힣])")


def with_slip(word: str, random: Random) -> str:
    letters = list(unicodedata.normalize("NFD", word))
    place = random.randrange(1, len(letters) - 1) if word.isascii() else random.randrange(len(letters))
    row = next((row for row in (*KEY_ROWS, *JAMO_ROWS) if letters[place] in row), letters[place])
    spot = row.index(letters[place])
    slips = [[random.choice(row[max(0, spot - 1) : spot + 2]), *letters[place + 1 : place + 2]]]
    if word.isascii():
        this, following = letters[place : place + 2]
        slips += [[following], [following, this], [this, this, following]]
    letters[place : place + 2] = random.choice(slips)
    return unicodedata.normalize("NFC", "".join(letters))


def with_noise(text: str, slips: float, lost_spaces: float, random: Random) -> str:
    """The rates are for each word."""
    text = re.sub(
        "[A-Za-z]{4,}|[가-힣]{2,}", lambda w: with_slip(w[0], random) if random.random() < slips else w[0], text
    )
    return re.sub(
        "(?<=[가-힣]) (?=[가-힣]|$)|^ (?=[가-힣])", lambda _: "" if random.random() < lost_spaces else " ", text
    )


def with_fitting_particle(before: str, text: str) -> str:
    found = PARTICLE.match(text)
    if not found or not "가" <= before[-1:] <= "힣":
        return text
    after_consonant, after_vowel = next(pair for pair in PARTICLES.items() if found[0] in pair)
    has_final = len(unicodedata.normalize("NFD", before[-1])) == 3
    return (after_consonant if has_final else after_vowel) + text[found.end() :]
