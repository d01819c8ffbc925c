# What `harness score` starts from: the benchmark as its papers report it.
description: Predictions from other programs.
predictions: {}
scores: [bsds]
tune: {folds: null}
