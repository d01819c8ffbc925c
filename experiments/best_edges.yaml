description: The best edges that we know for staged photos, as chosen by tune_edges on colorseg.
algorithm: contours
space: luv_ntsc
apply_absolute_threshold: 23
