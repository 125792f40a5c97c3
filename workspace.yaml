load_from:
  - python_module: lake_pipeline.definitions
