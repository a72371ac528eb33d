load_from:
  - python_module:
      module_name: dagster_project.definitions
      location_name: privgrain
