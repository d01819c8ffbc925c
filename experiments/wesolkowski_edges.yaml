description: The 58 edge detectors of Table 6 in Wesolkowski's thesis (Waterloo, 1999).
tune: {folds: null} # As in the thesis, nothing is held out.
scores: [fom] # His protocol: unthinned maps, each at its own best threshold.
fom: {alpha: 0.9}
grid:
  - algorithm: [roberts, vector_gradient, difference_vector]
    distance: [euclidean, angle]
    space: &spaces [rgb, xyz_ntsc, lab_ntsc, luv_ntsc, nrgb, h1h2h3, l1l2l3]
  - {algorithm: sobel, space: *spaces}
  - {algorithm: [sobel, canny], space: [gray, rgb]}
  - {algorithm: roberts, distance: mix_intensity, offset: 0.88, slope: 2}
  - {algorithm: roberts, distance: mix_saturation, offset: 0.85, slope: 2}
  - {algorithm: vector_gradient, distance: mix_intensity, offset: 0.5, slope: 1}
  - {algorithm: vector_gradient, distance: mix_saturation, offset: 0.1, slope: 1}
  - {algorithm: difference_vector, distance: [mix_intensity, mix_saturation], offset: 0.85, slope: 1}
reference: {file: reference/wesolkowski_table6_fom.csv, source: "Wesolkowski 1999, Table 6, on his Image 1"}
claims:
  W1:
    says: Euclidean Sobel in h1h2h3 is the best edge detector of Table 6.
    section: 6.2.3
    procedure: Pratt's figure at each map's best threshold, after a 3×3 mean, against each of the other 57 detectors.
    score: fom
    of: {algorithm: sobel, space: h1h2h3}
    apart: cell
  W2:
    says: In RGB the mixed distances beat both of their parts, by a little.
    section: 6.2.3 and 6.2.4
    procedure: Each operator with its offset and slope from Table 6. The gain must be under 0.05.
    score: fom
    where: {space: rgb}
    of: {distance: [mix_intensity, mix_saturation]}
    against: {distance: [euclidean, angle]}
    each: algorithm
    apart: distance
    at_most: 0.05 # The largest such gain in Table 6 is 0.046.
  W3:
    says: Colour beats grey for Sobel and for Canny.
    section: 6.2.3
    procedure: Each operator in RGB against itself in grey. His Canny is Gauch's variant, and ours is the usual one.
    score: fom
    of: {space: rgb, algorithm: [sobel, canny]}
    against: {space: gray}
    each: algorithm
  W4:
    says: l1l2l3 is the worst space for edges.
    section: 6.2.3
    procedure: Euclidean Sobel, of which he says this, against itself in each of the other six spaces.
    score: fom
    where: {algorithm: sobel, space: *spaces}
    of: {space: l1l2l3}
    apart: space
    expect: worse
  W5:
    says: The angle gives the same edges in rgb and nrgb.
    section: 6.2.3
    procedure: Each of the three operators that take the angle. The difference must be under 0.005.
    score: fom
    where: {distance: angle}
    of: {space: rgb}
    against: {space: nrgb}
    each: algorithm
    expect: level
    margin: 0.005
  W7:
    says: Lab and Luv find edges no better than RGB.
    section: 6.2.3 and 7.1.5
    procedure: The mean over Table 6's operators and both distances. The gain must be under 0.01.
    score: fom
    where: {distance: [euclidean, angle], algorithm: [roberts, vector_gradient, difference_vector, sobel]}
    of: {space: [lab_ntsc, luv_ntsc]}
    against: {space: rgb}
    apart: space
    expect: no_better
