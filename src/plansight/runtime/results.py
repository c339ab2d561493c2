"""What all results share: they cannot be changed, and they turn into the command line's JSON."""

from typing import Any, NoReturn, TypeVar

from plansight.runtime._plain import plain as plain

_T = TypeVar("_T")


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("a result cannot be changed; make a copy with list(), dict() or to_dict()")


class FrozenList(list[_T]):
    """Equal to the list with the same items, as a tuple would not be."""

    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self),)


class Record(dict[str, Any]):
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


class Result:
    """`KEYS` names the attributes that make up `to_dict`."""

    KEYS: tuple[str, ...] = ()

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"a result cannot be changed, so '{name}' cannot be set")
        super().__setattr__(name, value)

    def to_dict(self) -> dict[str, Any]:
        """The object that the command prints with --json."""
        return {key: plain(getattr(self, key)) for key in self.KEYS}
