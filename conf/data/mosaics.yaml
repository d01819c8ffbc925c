# The mosaics' own options, such as data.family, are the parameters of harness.mosaic.
name: mosaics
count: 24
seed: 0
