description: Agglomeration against clustering and Felzenszwalb's method, each tuned by cross-validation.
scores: [regions]
tune: {folds: 4}
grid:
  - {algorithm: [kmeans, mpc], space: [rgb, lab, luv_ntsc, nrgb, h1h2h3], k: [3, 4, 6, 8, 12, 16], window: [1, 3]}
  - {algorithm: felzenszwalb, space: &spaces [rgb, luv_ntsc, h1h2h3], scale: [500, 1000, 2000, 4000], min_size: [100, 1000]}
  - {algorithm: agglomerative, space: *spaces, threshold: &thresholds [0.3, 0.35, 0.4, 0.47], colour: &colours [0.15, 0.4]}
  - {algorithm: agglomerative, distance: [ray, angle_lifted], threshold: *thresholds, colour: *colours}
