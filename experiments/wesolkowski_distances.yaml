description: Tables 1 to 3 of Wesolkowski's thesis, with the invariances measured and the four-colour image.
tune: {folds: null} # As in the thesis, nothing is held out.
scores: [fom, invariance, stripes]
fom: {alpha: 0.9}
algorithm: difference_vector
space: [rgb, xyz_ntsc, lab_ntsc, luv_ntsc, nrgb, l1l2l3, h1h2h3]
distance: [euclidean, angle]
reference: {file: reference/wesolkowski_tables2_3.csv, source: "Wesolkowski 1999, Tables 2 and 3, on his four colours"}
claims:
  W6:
    says: The angle ignores shadow edges that the Euclidean distance finds.
    section: 6.2.3
    procedure: Synthetic shadows, which are bands at 60% of the light. The angle ignores those by construction, so this does not test real shadows.
    score: shadow_edges
    where: {space: rgb}
    of: {distance: angle}
    against: {distance: euclidean}
