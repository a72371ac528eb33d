"""Dagster's Dask executor, made safe for runs that go side by side."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

import dagster as dg
from dagster._core.execution.context.system import PlanOrchestrationContext
from dagster_dask.executor import DaskExecutor

from privgrain.store.home import Home


class _ForWorkers(PlanOrchestrationContext):
    @property
    def job_name(self) -> str:
        """dagster-dask names a task by its job and step, so Dask would give one run another's result."""
        return f"{super().job_name}.{self.run_id}"

    @property
    def dagster_run(self) -> dg.DagsterRun:
        """Dask looks inside its arguments, which this field forbids. Its tags name the partition too."""
        return super().dagster_run._replace(partitions_subset=None)

    @property
    def run_config(self) -> Mapping[str, Any]:
        """A worker must use this run's home, whichever it would open by itself."""
        config: dict[str, Any] = deepcopy(dict(super().run_config))
        store = config.setdefault("resources", {}).setdefault("store", {}).setdefault("config", {})
        store["home"] = str(Home.open(store.get("home")).path)
        return config


class _Dask(DaskExecutor):
    def execute(
        self, plan_context: PlanOrchestrationContext, execution_plan: Any
    ) -> Iterator[dg.DagsterEvent]:
        named = _ForWorkers(plan_context.plan_data, plan_context.log, self, plan_context.output_capture)
        return super().execute(named, execution_plan)


def dask_executor_at(address: str) -> dg.ExecutorDefinition:
    @dg.executor(name="dask", requirements=dg.multiple_process_executor_requirements())
    def executor(_: dg.InitExecutorContext) -> dg.Executor:
        return _Dask("existing", {"address": address})

    return executor
