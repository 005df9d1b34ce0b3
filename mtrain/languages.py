"""What mtrain needs to know about a language, however its code is spelt."""

import langcodes

_CHINESE = {"zh", "yue", "wuu", "lzh"}
_WRITTEN_WITHOUT_SPACES = {"zh", "ja"}


def base_language(code: str) -> str:
    """`zh` for `zh-CN`, `zh_Hans`, `cmn` or `ZH`. A name that is no language tag stays itself."""
    try:
        language = langcodes.Language.get(code).prefer_macrolanguage().language or code
    except ValueError:
        language = code
    return "zh" if language in _CHINESE else language.lower()


def english_name(code: str) -> str | None:
    """`German` for `de-AT`, and None for a code that names no language."""
    language = base_language(code)
    return langcodes.get(language).language_name() if langcodes.tag_is_valid(language) else None


def sentence_separator(code: str) -> str:
    """What stands between two sentences of the language."""
    return "" if base_language(code) in _WRITTEN_WITHOUT_SPACES else " "
