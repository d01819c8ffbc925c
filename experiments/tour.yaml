description: A quick tour of edge detectors, colour clustering, and rules that find the green surfaces.
data: {name: staged, count: 12}
grid:
  - algorithm: [sobel, difference_vector]
    space: [rgb, lab, nrgb, h1h2h3]
    distance: [euclidean, angle]
  - {algorithm: [sobel, difference_vector], distance: mix_intensity}
  - {algorithm: [sobel, kmeans], space: gray}
  - {algorithm: [kmeans, mpc], space: [rgb, lab, nrgb, h1h2h3]}
  - {algorithm: [threshold, gaussian], space: [rgb, hsv, lab]}
