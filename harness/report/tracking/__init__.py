"""Recording sweeps in MLflow. It takes seconds to import, so functions import it late."""
