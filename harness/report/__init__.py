"""The report and the MLflow record. Both are functions of the stored results alone."""
