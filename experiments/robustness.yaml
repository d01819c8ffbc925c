description: Sobel in five spaces and under three distances, as seven kinds of change grow.
data: {name: staged, shadows: 0, highlights: 0, noise: 0.005}
grid:
  - {space: [rgb, gray, lab, h1h2h3, l1l2l3]}
  - {distance: [angle, angle_lifted]}
changes: # One at a time.
  shadow: [0.4, 0.7, 0.9]
  highlight: [0.25, 0.5, 1]
  exposure: [-6, -3, 1]
  cast: [-1.5, 1.5]
  blur: [1, 2, 4]
  noise: [0.02, 0.05, 0.1]
  jpeg: [10, 30, 60]
