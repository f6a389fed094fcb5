"""A dataclass field that stands for the object itself when it is left out."""

from typing import Any, TypeVar

T = TypeVar("T")


class OrSelf:
    """Storing the object in its own field would make a cycle, which keeps its memory taken.

    The field may also hold a function, which is called for its value when it is first read.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: T, owner: type) -> T:
        if instance and callable(make := vars(instance)[self.name]):
            self.__set__(instance, make())
        return instance and (vars(instance)[self.name] or instance)

    def __set__(self, instance: object, value: Any) -> None:
        vars(instance)[self.name] = value
