"""The stemming algorithm of J. B. Lovins, Mechanical Translation 11 (1968).

It removes the longest ending whose condition holds for the remaining stem, then respells the stem.
"""

import re

#: For each condition, a pattern that the whole stem must match, and the endings that it governs.
_CONDITIONS = {
    ".*": """
        arizability antialness arisations arizations entialness antaneous antiality arisation
        arization ativeness entations entiality entialize entiation ionalness istically
        itousness izability izational ableness arizable entation entially eousness ibleness icalness
        ionalism ionality ionalize iousness izations lessness ability aically alities aristic arizing
        ateness atingly atively ativism encible entally entials entiate entness fulness ibility
        icalism icalist icality icalize icianry ination ingness ionally isation ishness istical
        iteness iveness ivistic ivities izement oidally ousness aceous alness ancial ancies ariser
        arized arizer atable atives efully encies encing ential entist eously ialist iality ialize
        ically icance icians icists ifully ionals ioning ionist iously istics lessly nesses oidism
        acies acity aical alist ality alize arial aries arily arize aroid ately ative ators atory
        ehood eless elily ement enced ences ental ently fully ially icant ician icide icism icist
        icity iedly ihood inate iness ional ioned ished istic ities itous ively ivity oidal oides
        otide ously able ably aric ates ator eful eity ence ency eous hood ials ians ible ibly ical
        iers iful ious ists less lily ness ogen ward wise yish acy aic ata ate ese ful ial ian ics
        ied ier ily ist ity ium ive oid ous ae ia ic is 's s' a e i o""",
    ".{3,}": """
        alistically izationally ationally alistic ational acious ancing ations aging alism anced
        ances arity ation ingly ages ally ance ancy ants atic ions isms age ant ying ism as ly y""",
    ".{4,}": "allically antic enting ented ent ish",
    ".{5,}": "ionate",
    ".*[^e]": "eableness ariness elihood ature eness izable ening edly enly ened ely ene ery ed es",
    ".{2,}[^e]": "ization izers izing ized izer ary ize en",
    ".{2,}f": "ication action",
    ".*(t|ll)": "itic",
    ".*[^oe]": "ating idine ated",
    ".*[^ae]": "inism",
    "(?=...).*([li]|u.e)": "arly",
    ".*([^uxs]|os)": "ides ide",
    ".*[^acem]": "ines ine",
    "[^s]..|.{4,}": "ings ing",
    ".*[li]": "ars",
    ".*[^c]": "ies",
    ".{2,}[^ln]": "ion",
    ".*[nr]": "one yl",
    ".*(dr|[^t]t)": "on",
    ".*(s|[^o]t)": "or",
    ".*[lmnr]": "um",
    ".*c": "us",
    ".*[^su]": "s",
    ".*([li]|u.e)": "ar",
    ".*in": "early ealy eal ear",
    ".*[^f]": "eature",
    ".*(d|f|ph|th|l|er|or|es|t)": "ite",
    "(?=...).*(?<!met)(?<!ryst)": "allic als al",
    ".*l": "inity",
}
_CONDITION_OF_ENDING = {
    ending: re.compile(pattern, re.DOTALL)
    for pattern, endings in _CONDITIONS.items()
    for ending in endings.split()
}
_MAX_ENDING_LENGTH = max(map(len, _CONDITION_OF_ENDING))
_MIN_STEM_LENGTH = 2

_DOUBLED_CONSONANT = re.compile(r"([bdglmnprst])\1\Z")
#: Each item is a stem's ending, its replacement, and any letters that the ending must not follow.
_RESPELLING_RULES = """
    iev:ief: uct:uc: umpt:um: rpt:rb: urs:ur: istr:ister: metr:meter: olv:olut: ul:l:aio
    bex:bic: dex:dic: pex:pic: tex:tic: ax:ac: ex:ec: ix:ic: lux:luc: uad:uas: vad:vas:
    cid:cis: lid:lis: erid:eris: pand:pans: end:ens: ond:ons: lud:lus: rud:rus: her:hes:pt
    mit:mis: ert:ers: et:es:n yt:ys: yz:ys:"""
_RESPELLINGS = [rule.split(":") for rule in _RESPELLING_RULES.split()]


def _remove_ending(word: str) -> str:
    for length in range(max(_MIN_STEM_LENGTH, len(word) - _MAX_ENDING_LENGTH), len(word)):
        condition = _CONDITION_OF_ENDING.get(word[length:])
        if condition and condition.fullmatch(word[:length]):
            return word[:length]
    return word


def _respell_stem(stem: str) -> str:
    stem = _DOUBLED_CONSONANT.sub(r"\1", stem)
    for ending, replacement, exceptions in _RESPELLINGS:
        if stem.endswith(ending):
            start = stem.removesuffix(ending)
            return stem if start.endswith(tuple(exceptions)) else start + replacement
    return stem


def stem_once(word: str) -> str:
    """Return the lowercase stem.

    >>> stem_once("Nationally"), stem_once("believes")
    ('nat', 'belief')
    """
    if len(word) <= _MIN_STEM_LENGTH:
        return word.lower()
    return _respell_stem(_remove_ending(word.lower()))


def stem_repeatedly(word: str) -> str:
    """Apply ``stem_once`` until the word repeats."""
    if len(word) <= _MIN_STEM_LENGTH:
        return word
    seen = set()
    while word not in seen:
        seen.add(word)
        word = stem_once(word)
    return word
