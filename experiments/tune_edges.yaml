description: Closed contours against Sobel and Canny, each tuned by cross-validation.
scores: [pratt]
tune: {folds: 4}
grid:
  - {algorithm: sobel, space: &spaces [rgb, luv_ntsc, lab, h1h2h3], smooth: [1, 3, 5]}
  - {algorithm: sobel, distance: &distances [ray, angle_lifted], smooth: [1, 3, 5]}
  - {algorithm: canny, space: *spaces, sigma: &sigmas [1, 2, 3]}
  - {algorithm: canny, distance: *distances, sigma: *sigmas}
  - {algorithm: contours, space: *spaces, small: &small [0.0003, 0.001], local: &local [0.1, 0.2]}
  - {algorithm: contours, distance: *distances, small: *small, local: *local}
