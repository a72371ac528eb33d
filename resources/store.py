"""The home, as a resource."""

import dagster as dg
from pydantic import Field

from privgrain.store.database import BUSY, Database
from privgrain.store.home import Home


class Store(dg.ConfigurableResource):
    """The folder that holds tables, models and results.duckdb."""

    home: str | None = Field(default=None, description="By default PRIVGRAIN_HOME, else ~/.privgrain.")

    def open(self) -> Home:
        return Home.open(self.home)

    def publish(self) -> bool:
        """Bring results.duckdb up to date. A busy file is reported, and fails nothing."""
        published = Database(self.open()).publish()
        if not published:
            dg.get_dagster_logger().warning(BUSY)
        return published
