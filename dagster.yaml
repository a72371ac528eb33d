# For `dagster dev` in this folder with no DAGSTER_HOME. A home has its own copy.
telemetry:
  enabled: false
nux:
  enabled: false
