"""A result is the content of result.json, and can also give tables of it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas


class Result(dict[str, Any]):
    """This is a plain mapping with the fields of result.json. Its tables need pandas.

    In a table, a nested field has a dotted name like `limit.kind`, and each varied key of a sweep is a
    column. The column `run` gives a row's place in `result["runs"]`.
    """

    def runs(self) -> "pandas.DataFrame":
        """Gives a row for each run, without the fields that are lists."""
        return _table(_labelled(place, run, run) for place, run in enumerate(self.get("runs", [])))

    def links(self) -> "pandas.DataFrame":
        """Gives a row for each direction of each link that carried data, in each run."""
        return self._records("links", ["from", "to", "payload_bytes", "busy_s", "credit_stall_s"])

    def stalls(self) -> "pandas.DataFrame":
        """Gives a row for each operation and root that stalled, in each run."""
        return self._records("stalls", ["operation", "from", "to", "kind", "stall_s", "cost_s"])

    def candidates(self) -> "pandas.DataFrame":
        """Gives a row for each candidate of a plan, which has these in place of runs."""
        return _table(self.get("candidates", []))

    def _records(self, field: str, columns: list[str]) -> "pandas.DataFrame":
        runs = enumerate(self.get("runs", []))
        table = _table(_labelled(place, run, record) for place, run in runs for record in run.get(field, []))
        # A table without rows keeps its main columns, so that a script also works on a run with no stalls.
        return table.reindex(columns=["run", *columns]) if table.empty else table


def _labelled(place: int, run: Mapping[str, Any], record: Mapping[str, Any]) -> dict[str, Any]:
    fields = {key: value for key, value in record.items() if key != "point" and not isinstance(value, list)}
    return {"run": place, **run.get("point", {}), **fields}


def _table(rows: Iterable[Mapping[str, Any]]) -> "pandas.DataFrame":
    # The package works without pandas, so it is imported only when a table is asked for.
    import pandas

    return pandas.json_normalize(list(rows))
