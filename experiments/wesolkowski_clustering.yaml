description: The 48 clusterings of Table 7 and Appendix A in Wesolkowski's thesis.
tune: {folds: null} # As in the thesis, nothing is held out.
scores: [regions]
k: [8, 16]
window: [1, 3]
train: thesis
starts: 1
seed: [0, 1, 2]
grid:
  - {algorithm: kmeans, space: [rgb, xyz_ntsc, lab_ntsc, luv_ntsc, nrgb, h1h2h3, l1l2l3]}
  - {algorithm: mpc, space: [rgb, xyz_ntsc, nrgb, h1h2h3, l1l2l3]}
reference: {file: reference/wesolkowski_appendix_consistency.csv, source: "Wesolkowski 1999, Appendix A, on his Image 1"}
claims:
  W8:
    says: MPC is more consistent than k-means in rgb, xyz_ntsc and nrgb.
    section: 6.3.4
    procedure: &table_7 Class consistency after his training by doubling, averaged over 8 and 16 classes, both windows and three seeds.
    score: consistency
    of: &three {algorithm: mpc, space: [rgb, xyz_ntsc, nrgb]}
    against: {algorithm: kmeans}
    each: space
  W9:
    says: Those three MPC cells are the best three.
    section: 6.3.4 and 7.1.2
    procedure: *table_7
    score: consistency
    of: *three
    apart: [algorithm, space]
  W10a:
    says: k-means does best in Lab and h1h2h3.
    section: 6.3.4
    procedure: *table_7
    score: consistency
    where: {algorithm: kmeans}
    of: {space: [lab_ntsc, h1h2h3]}
    apart: space
  W10b:
    says: k-means does worst in Luv.
    section: 6.3.4, Table 7
    procedure: *table_7
    score: consistency
    where: {algorithm: kmeans}
    of: {space: luv_ntsc}
    apart: space
    expect: worse
  W11:
    says: In h1h2h3 k-means beats MPC.
    section: 6.3.4 and 7.1.2
    procedure: *table_7
    score: consistency
    where: {space: h1h2h3}
    of: {algorithm: kmeans}
    against: {algorithm: mpc}
  W12:
    says: A 3×3 window improves MPC.
    section: 7.1.2
    procedure: Class consistency, averaged over MPC's five spaces and both class counts.
    score: consistency
    where: {algorithm: mpc}
    of: {window: 3}
    against: {window: 1}
  W13:
    says: Consistency falls from 8 classes to 16.
    section: 6.3.2 and 6.3.4
    procedure: Each algorithm's class consistency, averaged over its spaces and both windows.
    score: consistency
    of: {k: 8}
    against: {k: 16}
    each: algorithm
  W15:
    says: k-means in nrgb is much worse than MPC in rgb.
    section: 7.1.3
    procedure: As for W8. The difference must exceed 0.05, and is 0.15 in his Table 7.
    score: consistency
    of: {algorithm: kmeans, space: nrgb}
    against: {algorithm: mpc, space: rgb}
    expect: worse
    at_least: 0.05
