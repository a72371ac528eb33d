"""Dagster's Dask executor, made safe for runs that go side by side."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster._core.execution.context.system import PlanOrchestrationContext
from dagster_dask.executor import DaskExecutor


class _NamedByRun(PlanOrchestrationContext):
    @property
    def job_name(self) -> str:
        return f"{super().job_name}.{self.run_id}"


class _DaskWithOwnTasks(DaskExecutor):
    """dagster-dask names a task by its job and step, so Dask would give one run another's result."""

    def execute(
        self, plan_context: PlanOrchestrationContext, execution_plan: Any
    ) -> Iterator[dg.DagsterEvent]:
        named = _NamedByRun(plan_context.plan_data, plan_context.log, self, plan_context.output_capture)
        return super().execute(named, execution_plan)


def dask_executor_at(address: str) -> dg.ExecutorDefinition:
    @dg.executor(name="dask", requirements=dg.multiple_process_executor_requirements())
    def executor(_: dg.InitExecutorContext) -> dg.Executor:
        return _DaskWithOwnTasks("existing", {"address": address})

    return executor
