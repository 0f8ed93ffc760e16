"""Working out how a file's bytes stand for characters.

Each legacy encoding is charged the bits that its reading would take as ordinary writing, and the
cheapest wins only by a clear margin. Unlike a general detector this can say "I cannot tell", which
matters for the few accented letters or Chinese characters that a short note has.
"""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import IO

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, with which it starts
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"\x84\x31\x95\x33": "gb18030",
}
_ACCEPTED = ("gb18030", "cp950", "windows-1252")  # cp950 is Big5 as Windows writes it
_MARGIN = 6  # bits: the winner is at least 64 times as likely as any other reading
_RIVAL_HANDICAP = 7
_MOST_BITS_A_BYTE = 12
_ASCII_BITS = 5
_ODD_BITS = 22
_SAMPLE_BYTES = 1_500

_NOT_ASCII = re.compile(rb"[ -~]?(?:[\x80-\xff][\0-\x7f]{0,2}){1,2000}")
_UTF8_CHINESE = re.compile(rb"(?:[\xe4-\xe9][\x80-\xbf]{2}){6}")
_UTF8_WESTERN = re.compile(rb"\xc3[\xa0-\xbf]|\xe2\x80[\x90-\xa6]|\xc2[\xb0-\xb5]")

# Everyday characters of clinical Chinese, simplified and then traditional.
_FREQUENT = frozenset(
    "的一是不了在有人中大上下为个于以及和与可无未见明显后前左右双两侧内外部者患病症状体征查检验诊断治疗"
    "入出院住门急慢性男女岁年月日天时小周余次主因诉现既往史头痛晕发热咳嗽痰胸闷气短心悸恶呕吐腹泻胀便尿"
    "血压糖高低肺肝脾肾胃肠胆脑颈腰背肢手足眼耳鼻口咽喉皮肤骨关节肌神经精清楚正常异阴阳音呼吸脉搏温率律"
    "齐肿水炎癌瘤感染药物服用给予术行示好转加重轻度反复持续伴否认过敏食欲睡眠力乏疼红白细胞功能结果动静"
    "為個於與無見顯後雙兩側內狀體檢驗診斷療門歲時餘訴現頭暈發熱悶氣噁惡嘔瀉脹壓腎腸膽腦頸膚關節經異陰陽"
    "脈溫齊腫藥給術轉輕復續認過紅細結動靜"
)
_CJK_PUNCTUATION = frozenset("，。、；：？！（）“”《》「」％～℃×—…\u3000")
_WESTERN_SYMBOLS = dict.fromkeys("°ºªµ’\xa0", 5) | dict.fromkeys("±²³¼½¾×÷·–—‘“”„…€£§«»¿¡®©™•´", 8)
_WESTERN = ("áéíóúñü", "àâçéèêëîïôùûüœ", "áàâãçéêíóôõú", "äöüß", "åäöé", "æøåé", "àçèéìíïòóùú")
_CENTRAL = ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áéíóöőúüű", "ăâîşţ", "čćđšž")
_WIDE = r"[^\0-\x7f]"
_UNLIKE_LATIN = (
    (re.compile(rf"{_WIDE}(?={_WIDE})"), 4),
    (re.compile(r"[a-z][À-ÖØ-ÞŠŒŽŸ]"), 8),
    (re.compile(r"[a-z][¡-³¶¸-¿×÷†‡ˆ‰‹›‚„ƒ˜™][a-z]"), 8),
)
_UNLIKE_OTHER_SCRIPTS = (
    (re.compile(rf"(?<!{_WIDE}){_WIDE}(?!{_WIDE})"), 6),
    (re.compile(rf"[a-z](?={_WIDE})|{_WIDE}(?=[a-z])"), 3),
)


class UnclearEncodingError(ValueError):
    """The bytes do not settle their encoding. The message says what they could be."""


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark declares."""
    return next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)


def infer_encoding(stream: IO[bytes]) -> str:
    """The encoding of a seekable stream that has no byte-order mark."""
    head = stream.read(4_000)
    valid = is_utf8(stream)
    if (not valid or b"\0" in head) and (utf16 := _unmarked_utf16(head)):
        return utf16
    if valid:
        return "gb18030" if _is_chinese_by_chance(head) else "utf-8"
    return legacy_encoding(sample([stream]))


def sample(streams: Iterable[IO[bytes]]) -> bytes:
    """The first stretches that are not ASCII, with their neighbouring bytes."""
    found = bytearray()
    for stream in streams:
        for chunk in _chunks(stream):
            for match in _NOT_ASCII.finditer(chunk):
                found += match[0] + b" "
                if len(found) >= _SAMPLE_BYTES:
                    return bytes(found)
    return bytes(found)


def legacy_encoding(data: bytes) -> str:
    """The one encoding in which a `sample` reads as ordinary writing.

    For UTF-8 that is damaged or mixed with something else the answer is UTF-8, so that decoding
    fails at the line concerned.
    """
    readings = {name: data.decode(name, "replace") for name in _MODELS}
    bits = {
        name: model(readings[name]) + (0 if name in _ACCEPTED else _RIVAL_HANDICAP)
        for name, model in _MODELS.items()
    }
    best, *others = sorted(bits, key=bits.__getitem__)
    if _UTF8_CHINESE.search(data) or (best == "windows-1252" and _UTF8_WESTERN.search(data)):
        return "utf-8"
    plain = sum(byte < 0x80 for byte in data)
    if bits[best] - _ASCII_BITS * plain > _MOST_BITS_A_BYTE * (len(data) - plain):
        raise UnclearEncodingError("it is not text in UTF-8, UTF-16, GB18030, Big5 or Windows-1252")
    close = [o for o in others if bits[o] - bits[best] < _MARGIN and readings[o] != readings[best]]
    if close or best not in (*_ACCEPTED, "utf-8"):
        raise UnclearEncodingError(f"its encoding could be {' or '.join([best, *close[:2]])}")
    return best


def _chunks(stream: IO[bytes]) -> Iterable[bytes]:
    stream.seek(0)
    return iter(partial(stream.read, 1 << 18), b"")


def is_utf8(stream: IO[bytes]) -> bool:
    try:
        for _ in codecs.iterdecode(_chunks(stream), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def _unmarked_utf16(head: bytes) -> str | None:
    if len(head) % 2 or len(head) < (6 if b"\0" in head else 12):
        return None
    for name in ("utf-16-le", "utf-16-be"):
        text = head.decode(name, "replace")
        plain = sum(" " <= character <= "~" or character in "\t\r\n" for character in text)
        chinese = sum(min(_gb_bits(character), _big5_bits(character)) <= 14 for character in text)
        if plain > max(2, 0.4 * len(text)) or plain + chinese > 0.85 * len(text):
            return name
    return None


def _is_chinese_by_chance(head: bytes) -> bool:
    """A few GB18030 words, such as 头痛, are also valid UTF-8, for letters that nobody writes."""
    rare = re.sub("[\0-\x7f]", "", head.decode("utf-8", "ignore"))
    return (
        re.fullmatch("[\u0250-\u02ff\u0340-\u037f]{2,}", rare) is not None
        and sum(character in _FREQUENT for character in head.decode("gb18030", "ignore")) >= 2
    )


def _bits(
    text: str, cost: Callable[[str], int], oddities: Iterable[tuple[re.Pattern[str], int]]
) -> int:
    characters = sum(
        count * (_ASCII_BITS if character.isascii() else cost(character))
        for character, count in Counter(text).items()
    )
    return characters + sum(bits * len(pattern.findall(text)) for pattern, bits in oddities)


def _latin(alphabets: Iterable[str], text: str) -> int:
    """Accents are cheap only as long as one language has them all."""
    unusual = re.sub("[\0-\x7f]", "", text)
    letters = min(_bits(unusual, partial(_latin_bits, alphabet), ()) for alphabet in alphabets)
    return letters + _bits(text, lambda _: 0, _UNLIKE_LATIN)


@cache
def _latin_bits(alphabet: str, character: str) -> int:
    if character.lower() in alphabet:
        return 4 if character.islower() else 7
    return _WESTERN_SYMBOLS.get(character, 11 if character.isalpha() else _ODD_BITS)


def _in_block(character: str, encoding: str, first: int, last: int) -> bool:
    return first <= int.from_bytes(character.encode(encoding, "ignore")) <= last


def _chinese_bits(character: str, is_everyday: bool, rare_bits: int) -> int:
    if character in _CJK_PUNCTUATION:
        return 6
    if character in _FREQUENT:
        return 9
    return 14 if is_everyday else rare_bits


@cache
def _gb_bits(character: str) -> int:
    is_listed = bool(character.encode("gb2312", "ignore")) and not character.isascii()
    is_everyday = _in_block(character, "gb2312", 0xB0A1, 0xD7F9)
    return _chinese_bits(character, is_everyday, 18 if is_listed else _ODD_BITS)


@cache
def _big5_bits(character: str) -> int:
    return _chinese_bits(character, _in_block(character, "cp950", 0xA440, 0xC67E), _ODD_BITS)


@cache
def _japanese_bits(character: str) -> int:
    if "ぁ" <= character <= "ー" or character in _CJK_PUNCTUATION:
        return 8
    return 13 if _in_block(character, "cp932", 0x889F, 0x9872) else _ODD_BITS


@cache
def _korean_bits(character: str) -> int:
    return 11 if _in_block(character, "euc-kr", 0xB0A1, 0xC8FE) else _ODD_BITS


def _cyrillic_bits(character: str) -> int:
    return 5 if "а" <= character <= "я" else 9 if "А" <= character <= "Я" else _ODD_BITS


def _utf8_bits(character: str) -> int:
    return min(
        _gb_bits(character), _big5_bits(character), _latin_bits("".join(_WESTERN), character)
    )


def _script(cost: Callable[[str], int]) -> Callable[[str], int]:
    return partial(_bits, cost=cost, oddities=_UNLIKE_OTHER_SCRIPTS)


_MODELS: dict[str, Callable[[str], int]] = {
    "gb18030": _script(_gb_bits),
    "cp950": _script(_big5_bits),
    "windows-1252": partial(_latin, _WESTERN),
    "utf-8": partial(_bits, cost=_utf8_bits, oddities=()),
    # Rivals are never chosen. They keep their files from being taken for one of the above.
    "mac-roman": partial(_latin, _WESTERN),
    "cp850": partial(_latin, _WESTERN),
    "windows-1250": partial(_latin, _CENTRAL),
    "windows-1254": partial(_latin, ["çğıöşü"]),
    "windows-1251": _script(_cyrillic_bits),
    "cp932": _script(_japanese_bits),
    "euc-jp": _script(_japanese_bits),
    "cp949": _script(_korean_bits),
}
