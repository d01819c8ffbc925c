# Tune on val, and report on test.
name: bsds500
split: test
