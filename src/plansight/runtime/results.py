"""What all results share: they cannot be changed, and they turn into the command line's JSON."""

from typing import Any, NoReturn, TypeVar

from plansight.runtime._plain import plain as plain

_T = TypeVar("_T")


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("a result cannot be changed; make a copy with list(), dict() or to_dict()")


class Shown:
    """For notebooks, which keep a plain form of each output beside its HTML."""

    __slots__ = ()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        from plansight.support.notebook import text

        printer.text(text(repr(self)) if isinstance(self, Result) else f"<{type(self).__name__}: {text(self)}>")

    def _repr_html_(self) -> str:
        from plansight.runtime import display

        if isinstance(self, dict):
            return display.show_record(type(self).__name__, self)
        return display.show_list(self) if isinstance(self, list) else display.show_result(self)


class FrozenList(Shown, list[_T]):
    """Equal to the list with the same items, as a tuple would not be."""

    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self),)


class Record(Shown, dict[str, Any]):
    """A few named values, read as `record.start` or as `record["start"]`."""

    clear = pop = popitem = setdefault = update = _refuse
    __setitem__ = __delitem__ = __ior__ = __setattr__ = _refuse

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def to_dict(self) -> dict[str, Any]:
        return {key: plain(value) for key, value in self.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class Result(Shown):
    """`KEYS` names the attributes that make up `to_dict`."""

    KEYS: tuple[str, ...] = ()

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"a result cannot be changed, so '{name}' cannot be set")
        super().__setattr__(name, value)

    def to_dict(self) -> dict[str, Any]:
        """The object that the command prints with --json."""
        return {key: plain(getattr(self, key)) for key in self.KEYS}


class Fit(Record):
    """Options for `recognize` and `sample`: pass it as `**fitted`. `log_likelihood` is an attribute only."""

    def __init__(self, options: dict[str, Any], log_likelihood: float | None = None) -> None:
        super().__init__(options)
        vars(self)["log_likelihood"] = log_likelihood

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self), self.log_likelihood)
