"""Which stored results still hold."""

from collections.abc import Iterator
from typing import TypeVar

from bench.plugins.inputs import are_current
from bench.plugins.user_code import UserCode
from bench.store.database import Store, Table
from bench.store.records import Result

Found = TypeVar("Found", bound=Result)


class Reuse:
    """--rerun outdates results and deletes none, so an interrupted one resumes without the flag."""

    def __init__(self, store: Store, rerun: bool = False) -> None:
        self.store, self.rerun = store, rerun
        self._generations: dict[str, int] = {}

    def generation(self, scope: str) -> int:
        """`scope` is a key for some code on one dataset."""
        if scope not in self._generations:
            stored = self.store.get("reruns", scope) or {"count": 0}
            self._generations[scope] = stored["count"] + self.rerun
        return self._generations[scope]

    def begin(self) -> None:
        """Call it once the command is sure to go ahead."""
        for scope, count in self._generations.items() if self.rerun else ():
            self.store.put("reruns", scope, {"count": count})

    def current(
        self, table: Table, form: type[Found], key: str, scope: str, code: UserCode | None
    ) -> Iterator[tuple[str, Found]]:
        """The results that computing `key` again should repeat, with their stored keys."""
        generation = self.generation(scope)
        for found, fields in self.store.versions(table, key).items():
            result = form.model_validate(fields)
            if result.generation >= generation and (
                code is None or are_current(result.inputs, code.roots)
            ):
                yield found, result
