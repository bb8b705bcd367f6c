"""A study as its YAML file describes it: methods × tasks × seeds × settings to search."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from pileup.errors import unknown_name
from pileup.io.redaction import public_name
from pileup.settings import Settings, merged
from pileup.studies.event_task import METRICS, EventTask
from pileup.studies.jet_task import JetTask
from pileup.studies.metrics import response_of
from pileup.studies.node_tasks import BlockModelTask, LocalisedTask, PairTask, SplitTask
from pileup.studies.task import Task

KINDS: dict[str, type[Task]] = {
    "events": EventTask,
    "csbm": BlockModelTask,
    "pair": PairTask,
    "split": SplitTask,
    "localised": LocalisedTask,
}


def _named_tasks(tasks: Any) -> Any:
    """Tasks in a list are named after their files."""

    def name(task: Any) -> str:
        ends = (task.get(end, "") for end in ("source", "target"))
        stems = (Path(public_name(str(end[0] if isinstance(end, list) and end else end))).stem for end in ends)
        dataset = str(task.get("dataset") or "")
        dataset = public_name(dataset) if Path(dataset).expanduser().is_absolute() else dataset
        return f"q={task['q']}" if "q" in task else dataset or "->".join(stems)

    if not (isinstance(tasks, list) and all(isinstance(task, Mapping) for task in tasks)):
        return tasks
    if len(named := {name(task): task for task in tasks}) < len(tasks):
        raise ValueError("Two tasks would get the same name. Name them, as in 'tasks: {low: {...}, high: {...}}'.")
    return named


Names = Annotated[tuple[str, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]
Search = dict[str, Annotated[list[Any], Field(min_length=1)]]


class Entry(Settings):
    """What a method's name, or a suffix after "@", stands for."""

    settings: dict[str, Any] = {}
    search: Search = {}  # every combination is run, and validation picks one
    task: dict[str, Any] = {}  # changes to each task
    base: str | None = None  # the row it is compared with
    from_defaults: bool = False  # drop the settings and searches gathered so far, except the method itself


class Table(Settings):
    title: str = "Results"
    methods: Names = ()  # the grid's if empty, and so on
    tasks: Names = ()
    seeds: int | None = Field(None, ge=1)
    metric: str = ""
    statistics: Names = ()  # metrics that describe the task, shown in rows of their own
    against: str | None = None  # also plot each run's metric against this one


class Grid(Settings):
    methods: Names = Field(min_length=1)
    tasks: Annotated[dict[str, dict[str, Any]], BeforeValidator(_named_tasks)] = Field(min_length=1)
    seeds: int = Field(3, ge=1)
    metric: str = Field("accuracy", min_length=1)
    settings: dict[str, Any] = {}
    search: Search = {}
    every_task: dict[str, Any] = {}
    define: dict[str, Entry] = {}
    variants: dict[str, Entry] = {}
    tables: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Table] = Field({"results": Table()}, min_length=1)
    published: dict[str, dict[str, dict[str, float]]] = {}  # percentages, by metric, method and task

    def entry(self, row: str) -> Entry:
        """Everything that applies to a row such as "strurw-erm@gcn@blind"."""
        name, *suffixes = row.split("@")
        for suffix in suffixes:
            if suffix not in self.variants:
                raise unknown_name("variant", suffix, self.variants)
        settings, search, base = merged({"method": name}, self.settings), self.search, None
        task: dict[str, Any] = {}
        for layer in (self.define.get(name, Entry()), *(self.variants[suffix] for suffix in suffixes)):
            if layer.from_defaults:
                settings, search = {"method": settings["method"]}, {}
            settings = merged(settings, layer.settings)
            search = {key: values for key, values in search.items() if not sets(layer.settings, key)} | layer.search
            task, base = task | layer.task, layer.base or base
        return Entry(settings=settings, search=search, task=task, base=base)

    def task(self, name: str, changes: Mapping[str, Any], origin: object) -> Task:
        if name not in self.tasks:
            raise unknown_name("task", name, self.tasks)
        values = self.every_task | self.tasks[name] | dict(changes)
        if (kind := str(values.pop("kind", "events"))) not in KINDS:
            raise unknown_name("kind of task", kind, KINDS)
        tables = [table for table in self.filled_tables().values() if name in table.tasks]
        shown = [metric for table in tables for metric in (table.metric, table.against, *table.statistics) if metric]
        if kind == "events" and set(shown) - set(METRICS):
            return JetTask.parse(values | {"wanted": shown}, f"{origin}: task {name}")
        return KINDS[kind].parse(values, f"{origin}: task {name}")

    def filled_tables(self) -> dict[str, Table]:
        shared = {"methods": self.methods, "tasks": tuple(self.tasks), "seeds": self.seeds, "metric": self.metric}

        def filled(table: Table) -> Table:
            defaults = shared | {"against": response_of(table.metric or self.metric)}
            return table.model_copy(update={key: getattr(table, key) or value for key, value in defaults.items()})

        return {name: filled(table) for name, table in self.tables.items()}


def sets(settings: Mapping[str, Any], key: str) -> bool:
    """Whether the settings give a value to a dotted key."""
    return merged({key: ...}, settings) == merged(settings)
