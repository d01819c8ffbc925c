"""Running the trials of a plan: workers, the cache, and the identity of a trial."""
