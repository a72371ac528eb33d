"""What programs may rely on, described as plain values, so that two versions can be compared."""

import inspect
import json
from contextlib import chdir
from dataclasses import fields, is_dataclass
from pkgutil import resolve_name

import duckdb
import typer.main
from typer.testing import CliRunner

import privgrain
from dagster_project.cli import app
from privgrain.store.database import Database

DOCUMENTED = (
    *(f"privgrain:{name}" for name in privgrain.__all__),
    "privgrain.audit.run:Auditor",
    "privgrain.audit.run:audit",
    "privgrain.audit.settings:Settings",
    "privgrain.audit.fidelity:fidelity",
    "privgrain.audit.utility:utility",
    "privgrain.recommend.ranking:recommend",
    "privgrain.table.reading:ReadOptions",
    "privgrain.table.schema:Schema",
    # What those return.
    "privgrain.audit.result:Audit",
    "privgrain.audit.result:AttackResult",
    "privgrain.audit.result:Status",
    "privgrain.audit.fidelity:Fidelity",
    "privgrain.audit.utility:Utility",
    "privgrain.learn.model:Model",
    "privgrain.release.outcome:Protection",
    "privgrain.recommend.ranking:Recommendation",
    "privgrain.recommend.ranking:Recommendations",
    # What docs/contributing.md builds a part from.
    "privgrain.prepare.base:Context",
    "privgrain.prepare.base:Prepared",
    "privgrain.table.sets:WITHHELD",
    "privgrain.table.table:Table",
    "privgrain.table.column:Codes",
    "privgrain.synthesize.base:Order",
    "privgrain.synthesize.base:Settings",
    "privgrain.synthesize.base:Synthesizer",
    "privgrain.synthesize.base:Synthetic",
    "privgrain.audit.attacks.base:Attack",
    "privgrain.audit.attacks.base:Finding",
    "privgrain.audit.bounds:advantage",
    "privgrain.audit.scene:Scene",
    "privgrain.learn.methods:Method",
    "privgrain.parts:part",
)

_AUDIT = "audit blurred.csv --original people.csv --control others.csv --target outcome --qi age,sex"
_PROTECT = "protect people.csv --out new.csv --target outcome --seed 0 --force"
_LARGER = _PROTECT.replace("people", "survey")
JSON_COMMANDS = {
    "inspect": "inspect people.csv",
    "audit": f"{_AUDIT} --hierarchies hierarchies --sensitive outcome",
    "recommend": "recommend people.csv --target outcome",
    "protect": f"{_PROTECT} --config cart",
    "protect, searching": f"{_LARGER} --budget 600",
    "protect, privately": f"{_LARGER} --epsilon 10",
    "plan": "plan people",
    "estimate": "estimate blurred.csv 'outcome ~ age' --hierarchies hierarchies --draws 2",
    "sql": "sql 'SELECT 1 AS one'",
    "list": "list",
    "status": "status",
}
# Their keys are a table's column names.
_MAPS = ("by_column",)


def commands():
    """Each command's arguments in order, and its flags. True marks what must be given."""
    return {
        name: {
            "arguments": [[p.name, p.required] for p in command.params if p.param_type_name == "argument"],
            "flags": {
                flag: {"required": p.required, "takes a value": not p.is_flag, "repeats": p.multiple}
                for p in command.params
                if p.param_type_name == "option"
                for flag in (*p.opts, *p.secondary_opts)
            },
        }
        for name, command in typer.main.get_command(app).commands.items()
    }


def python_name(path):
    """The parameters of a function, or of a class and its methods, beside its other public attributes."""
    found = resolve_name(path)
    if not inspect.isclass(found) or not found.__module__.startswith("privgrain"):
        return {"": _parameters(found)}
    ours = [base for base in found.__mro__ if base.__module__.startswith("privgrain")]
    names = {name for base in ours for name in vars(base)}
    names |= {field.name for field in fields(found)} if is_dataclass(found) else set()
    members = {name: _parameters(getattr(found, name, None)) for name in sorted(names) if name[0] != "_"}
    return {"": _parameters(found.__init__)} | members


def _parameters(function):
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        return None
    # `name` is positional and `*name` by keyword only; `=` marks a default.
    return [
        "*" * (p.kind is p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty)
        for p in inspect.signature(function).parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]


def broken_calls(old, new):
    """The parameters for which a call that was written for `old` would not suit `new`."""

    def bare(parameter):
        return parameter.strip("*=")

    def positional(parameters):
        return [bare(p) for p in parameters if p[0] != "*"]

    moved = [name for at, name in enumerate(positional(old)) if positional(new)[at : at + 1] != [name]]
    gone = [bare(p) for p in old if bare(p) not in map(bare, new)]
    needed = [bare(p) for p in new if p[-1] != "=" and bare(p) not in [bare(o) for o in old if o[-1] != "="]]
    return sorted({*moved, *gone, *needed})


def run(command, folder):
    """What a command prints, when run in a folder of fixtures."""
    with chdir(folder):
        done = CliRunner().invoke(app, command, env={"PRIVGRAIN_HOME": "home"}, catch_exceptions=False)
    assert done.exit_code in (0, 1), done.stderr
    return done.stdout


def json_keys(name, folder):
    return sorted(set(_paths(json.loads(run(f"{JSON_COMMANDS[name]} --json", folder)))))


def _paths(value, at=""):
    if isinstance(value, dict) and not at.endswith(_MAPS):
        for key, item in value.items():
            yield f"{at}.{key}"
            yield from _paths(item, f"{at}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, f"{at}[{item['name'] if at.endswith('.attacks') else ''}]")


def dagster_names():
    from dagster_project.definitions import definitions

    graph, jobs = definitions.resolve_asset_graph(), definitions.resolve_all_job_defs()
    steps = {node.name: node for job in jobs for node in job.all_node_defs}
    configured = {f"op {name}": node for name, node in steps.items()} | {
        f"resource {name}": resource.get_resource_definition()
        for name, resource in definitions.resources.items()
        if hasattr(resource, "get_resource_definition")
    }
    settings = [
        f"{name}: {setting}"
        for name, part in configured.items()
        for setting in getattr(part.config_schema.config_type, "fields", ())
    ]
    return sorted(
        [
            *(f"asset {key.to_user_string()}" for key in graph.get_all_asset_keys()),
            *(f"check {key.to_user_string()}" for key in graph.asset_check_keys),
            *(f"job {job.name}" for job in definitions.jobs),
            *(f"schedule {schedule.name}" for schedule in definitions.schedules),
            *(f"sensor {sensor.name}" for sensor in definitions.sensors),
            *settings,
        ]
    )


def sql_columns(home):
    """Each table's and view's columns with their types, in order."""
    Database(home).publish()
    with duckdb.connect(home.database, read_only=True) as connection:
        listed = connection.sql("""
            SELECT schema_name || '.' || table_name,
                   list(column_name || ' ' || data_type ORDER BY column_index)
            FROM duckdb_columns() WHERE NOT internal AND schema_name IN ('main', 'people')
            GROUP BY ALL ORDER BY ALL
        """)
        return dict(listed.fetchall())
