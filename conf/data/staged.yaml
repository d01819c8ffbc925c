# The scenes' own options, such as data.noise, are the parameters of harness.staged_scene.
name: staged
count: 24
seed: 0
