"""Keeping a database's password out of a run's configuration, which Dagster stores and shows."""

from typing import Any

import dagster as dg

from privgrain.errors import InputError, without_passwords


def refusing_passwords(op: dg.OpDefinition) -> dg.OpDefinition:
    """The same op. Dagster maps its configuration while it plans a run, before anything is stored."""

    def checked(config: dict[str, Any]) -> dict[str, Any]:
        if any(isinstance(value, str) and without_passwords(value) != value for value in config.values()):
            raise InputError("Leave the password out. Put it in PGPASSWORD or ~/.pgpass where Dagster runs.")
        return config

    return op.configured(checked, op.name, op.config_schema.as_field(), op.description)


def asset_refusing_passwords(asset: dg.AssetsDefinition) -> dg.AssetsDefinition:
    attributes: dict[str, Any] = asset.get_attributes_dict() | {"node_def": refusing_passwords(asset.op)}
    return dg.AssetsDefinition.dagster_internal_init(**attributes)
