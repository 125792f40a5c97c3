from lake_pipeline.cli import main

main(prog_name="lake-pipeline")
