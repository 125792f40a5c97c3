"""What is stored where: deliveries, the metadata table and the pipeline's private state."""
