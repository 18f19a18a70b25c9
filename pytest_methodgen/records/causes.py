"""Why a body is wrong."""

from enum import StrEnum

from pytest_methodgen.records.base import Record


class Cause(StrEnum):
    """A cause groups wrong answers by what went wrong first. The order is that of the reports."""

    CUT_OFF = "cut_off"
    NO_BODY = "no_body"
    SYNTAX_ERROR = "syntax_error"
    INVENTED_NAME = "invented_name"
    WRONG_USE = "wrong_use"
    MISSING_IMPORT = "missing_import"
    UNHANDLED_EXCEPTION = "unhandled_exception"
    OTHER_COMPILE_ERROR = "other_compile_error"
    WRONG_VALUE = "wrong_value"
    MISSING_GUARD = "missing_guard"
    THROWS = "throws"
    ENDLESS = "endless"
    CRASH = "crash"


class UnknownName(Record):
    """An unknown name is one that the compiler could not find."""

    name: str
    right_name: str | None = None
    """The true body has this name, which the answer lacks and which is most like the unknown one."""
    right_name_in_prompt: bool | None = None
