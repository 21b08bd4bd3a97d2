"""Checking what a caller passed, so that a slip raises `PolbiasError` before any work is done."""

import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import is_dataclass
from difflib import get_close_matches
from functools import cache, wraps
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar, get_args

from pydantic import ConfigDict, Field, SkipValidation, TypeAdapter, ValidationError

from polbias_tui.api.garbage_collection import fewer_collections
from polbias_tui.errors import InvalidArgument, PolbiasError, cannot_use

P = ParamSpec("P")
T = TypeVar("T")

# The functions below check these three, since each may be given in several ways.
FilePath = Annotated[str | os.PathLike[str], SkipValidation]
FilePaths = Annotated[str | os.PathLike[str] | Iterable[str | os.PathLike[str]], SkipValidation]
Names = Annotated[str | Iterable[str], SkipValidation]

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Samples = Annotated[int, Field(ge=1, le=1000)]


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Check each argument against its annotation, and turn a failure of the file system into our error."""
    signature = inspect.signature(function)
    takes_any_keyword = any(each.kind == each.VAR_KEYWORD for each in signature.parameters.values())

    @cache
    def checker(name: str) -> TypeAdapter[Any]:
        """Return the validator for one argument of the wrapped function, made from its annotation."""
        parameter = signature.parameters[name]
        annotation = parameter.annotation
        is_starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        is_checked_later = SkipValidation in get_args(annotation) or is_starred
        if is_checked_later or annotation is parameter.empty:
            return TypeAdapter(Any)
        if is_dataclass(annotation):  # Pydantic refuses settings for a dataclass.
            return TypeAdapter(parameter.annotation)
        return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        """Check the arguments and call the function, turning a slip or a file's failure into our error."""
        if not takes_any_keyword:
            _refuse_unknown_keywords(function.__name__, kwargs, _named_arguments(function))
        try:
            call = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise InvalidArgument(f"{function.__name__}() was called wrongly: {error}.") from None
        for name, value in call.arguments.items():
            try:
                call.arguments[name] = checker(name).validate_python(value)
            except ValidationError as error:
                # The value is left out of the message, since it may be a key or a private prompt.
                raise InvalidArgument(f"`{name}` is not valid. {error.errors()[0]['msg']}.") from None
        try:
            with fewer_collections():
                return function(*call.args, **call.kwargs)
        except BrokenPipeError:
            raise  # Whoever read the progress has gone, which is no fault of any file.
        except OSError as error:
            raise cannot_use(error) from error

    return checked


def own_files(
    function: Callable[..., Any], command: str, given: Mapping[str, object]
) -> dict[str, tuple[Path, ...]]:
    """Check the keywords that probes declare for a user's own files, and return the files by their flags."""
    from polbias_tui.probes.registry import file_options_of

    flags = {option.argument: option.flag for option in file_options_of(command)}
    _refuse_unknown_keywords(function.__name__, given, [*_named_arguments(function), *flags])
    files = {flags[keyword]: existing_files(keyword, value) for keyword, value in given.items()}
    return {flag: files[flag] for flag in flags.values() if files.get(flag)}


def _named_arguments(function: Callable[..., Any]) -> list[str]:
    """Return the keywords that a function takes, against which a caller's are checked."""
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.name != "self" and each.kind != each.VAR_KEYWORD]


def _refuse_unknown_keywords(function: str, keywords: Iterable[str], known: list[str]) -> None:
    """Refuse a keyword that the function does not take, and suggest the one that may be meant."""
    for keyword in keywords:
        if keyword not in known:
            similar = get_close_matches(keyword, known, n=1)
            advice = f"Did you mean `{similar[0]}`?" if similar else f"It takes: {', '.join(known)}."
            raise InvalidArgument(f"{function}() has no argument `{keyword}`. {advice}")


def as_path(argument: str, value: object) -> Path:
    """Return a string or a path as a path. A leading ~ stands for the home folder, as in a shell."""
    text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise InvalidArgument(f"`{argument}` takes the name of a file, as a string or a path.")
    if text.startswith("~") and not Path(text).exists():
        return Path(os.path.expanduser(text))  # noqa: PTH111  The pathlib method fails on an unknown user.
    return Path(text)


def optional_path(argument: str, value: object) -> Path | None:
    """Return an optional argument as a path, or None if it was not given."""
    return None if value is None else as_path(argument, value)


def existing_file(argument: str, value: object) -> Path:
    """Return the path of something that can be read as a file, which may be a pipe."""
    path = as_path(argument, value)
    if path.is_dir():
        raise PolbiasError(f"{path} is a folder. Name a file for `{argument}`.")
    if not path.exists():
        raise PolbiasError(f"There is no file at {path}. Check the name given for `{argument}`.")
    return path


def optional_file(argument: str, value: object) -> Path | None:
    """Return an optional argument as the path of an existing file, or None if it was not given."""
    return None if value is None else existing_file(argument, value)


def existing_files(argument: str, value: object) -> tuple[Path, ...]:
    """Return an argument that names one file or several as their paths, and refuse any that is missing."""
    return tuple(existing_file(argument, each) for each in one_or_more(value))


def existing_folder(argument: str, value: object) -> Path:
    """Return an argument as the path of a folder, or raise an error that names the argument."""
    path = as_path(argument, value)
    if not path.is_dir():
        raise PolbiasError(f"There is no folder at {path}. Check the name given for `{argument}`.")
    return path


def as_names(argument: str, value: object) -> tuple[str, ...]:
    """Return an argument that takes one name or a list of them as a tuple, and refuse anything else."""
    names = one_or_more(value)
    if not all(isinstance(name, str) for name in names):
        raise InvalidArgument(f"`{argument}` takes a name, or a list of names.")
    return names


def as_source(argument: str, value: object) -> str:
    """Return the name of a model or a run as it would be typed. Only some such names are paths."""
    if isinstance(value, str) and value and "\0" not in value and not value.startswith("~"):
        return value
    return str(as_path(argument, value))


def one_or_more(value: Any) -> tuple[Any, ...]:
    """Return the members of a collection, or a single value as the only member. None has no members."""
    if value is None:
        return ()
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        return (value,)
    return tuple(value)


def as_rows(value: Any) -> tuple[Any, ...]:
    """Work as `one_or_more` does, and also take a pandas DataFrame apart into one mapping for each row."""
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        value = value.to_dict("records")
    return tuple(_without_nan(row) if isinstance(row, Mapping) else row for row in one_or_more(value))


def _without_nan(row: Mapping[Any, Any]) -> dict[str, Any]:
    """Replace NaN, by which pandas marks an empty cell, with None."""
    return {
        str(name): None if isinstance(cell, float) and math.isnan(cell) else cell
        for name, cell in row.items()
    }
