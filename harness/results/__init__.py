"""From finished trials to tables, a chosen model and an answer; and their storage."""
