description: The best regions that we know for staged photos, from the leaders of tune_regions on colorseg.
algorithm: agglomerative
space: luv_ntsc
threshold: 0.47
colour: 0.4
