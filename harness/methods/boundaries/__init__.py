"""The boundary detector that is fitted to truth, and the hierarchy of regions that it gives."""
