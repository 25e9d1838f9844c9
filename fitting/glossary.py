"""What dictionaries and the multilingual model get wrong: Chinese particles and terms of art,
everyday Telugu, and numerals. Model-written."""

import re

from fitting.sources import WRITTEN

_ENTRIES = (WRITTEN / "glossary.txt").read_text().split(";")[:-1]
GLOSSARY = {term: english for term, *english in map(str.split, _ENTRIES)}

_VALUES = [*range(2, 13), 15, 20, 30, 40, 50, 100]
# A word for each of those values. One is left out, since it is also the article.
_COUNTING = (
    "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty "
    "fifty hundred",
    "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf fünfzehn zwanzig dreißig vierzig "
    "fünfzig hundert",
    "dos tres cuatro cinco seis siete ocho nueve diez - doce quince veinte treinta cuarenta "
    "cincuenta cien",
    "deux trois quatre cinq six sept huit neuf dix onze douze quinze vingt trente quarante "
    "cinquante -",
    "dois/duas três quatro cinco seis sete oito nove dez onze doze quinze vinte trinta quarenta "
    "cinquenta cem",
    "- tre quattro cinque - sette otto nove dieci undici dodici quindici venti trenta quaranta "
    "cinquanta -",
    "два/две/двух/двое/двум/двумя три/трех/трёх/трое/тремя четыре/четырех/четырёх/четверо "
    "пять/пяти/пятеро шесть/шести семь/семи восемь/восьми девять/девяти десять/десяти "
    "одиннадцать двенадцать пятнадцать двадцать тридцать сорок пятьдесят сто",
    "mbili/mawili/viwili/wawili/miwili tatu/matatu/vitatu/watatu/mitatu nne/manne/vinne/wanne "
    "tano/matano/vitano/watano sita saba nane tisa kumi - - - ishirini thelathini arobaini "
    "hamsini -",
    "দুই/দুটি/দুটো/দ্বিগুণ তিন/তিনটি/তিনগুণ চার/চারটি পাঁচ/পাঁচটি ছয় সাত আট - দশ - - - - - - - -",
    "రెండు/ఇద్దరు మూడు/ముగ్గురు నాలుగు ఐదు ఆరు ఏడు ఎనిమిది తొమ్మిది పది - - - - - - - -",
)
_MULTIPLES = {
    2: "twice double doppelt zweimal doble вдвое дважды dobro doppio",
    3: "thrice triple dreimal втрое трижды",
    4: "viermal",
    5: "fünfmal",
}
NUMERALS = {
    word: value
    for words in _COUNTING
    for forms, value in zip(words.split(), _VALUES, strict=True)
    for word in forms.split("/")
    if word != "-"
} | {word: value for value, words in _MULTIPLES.items() for word in words.split()}
NUMERALS |= dict(zip("สอง สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ".split(), range(2, 11), strict=True))


def _in_han(number: int) -> str:
    digits = [*zip(f"{number:04}", ("千", "百", "十", ""), strict=True)]
    written = "".join(
        "零" if d == "0" else "一二三四五六七八九"[int(d) - 1] + unit for d, unit in digits
    )
    return re.sub("^一十", "十", re.sub("零+", "零", written).strip("零"))


NUMERALS |= {_in_han(number): number for number in range(2, 2001)} | {"两": 2}
