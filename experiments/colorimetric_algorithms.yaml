description: The colour segmenters of the colorimetric thesis, each at its run of least badness.
tune: {folds: null} # As in the thesis, nothing is held out.
rank_by: badness
grid:
  - {algorithm: kmeans, k: 5, starts: 5}
  - {algorithm: lvq, k: 5, filter: [none, mode, median]}
  - {algorithm: [simple, region_growing], threshold: [0.3, 0.5, 0.7, 1]}
  - {algorithm: split_merge, merge: [0.2, 0.4, 0.6, 0.8]}
  - {algorithm: [watershed, edge_growing], threshold: [0.1, 0.2, 0.3]}
claims:
  C7a:
    says: Split-and-merge has less badness than region growing.
    section: &section Assessing Colour Spaces, A Statistical Comparison
    procedure: &least_badness On each image, each algorithm's run of least badness among four thresholds.
    score: badness
    take: best
    of: {algorithm: split_merge}
    against: {algorithm: region_growing}
  C7b:
    says: Region growing has less badness than k-means.
    section: *section
    procedure: *least_badness
    score: badness
    take: best
    of: {algorithm: region_growing}
    against: &kmeans {algorithm: kmeans}
  C7c:
    says: With segments counted, k-means leads both.
    section: *section
    procedure: On each image, the run of least badness, whose badness is multiplied by its own segment count.
    score: overall
    take: best
    select_by: badness
    of: *kmeans
    against: &spatial {algorithm: [split_merge, region_growing]}
    apart: algorithm
  C7d:
    says: C7c holds whichever thresholds the thesis tried.
    section: *section
    procedure: Its thresholds are lost, so k-means is compared with each of ours separately.
    score: overall
    of: *kmeans
    against: *spatial
    apart: cell
  C8a:
    says: LVQ is nearly as good as k-means.
    section: *section
    procedure: Five clusters in RGB. LVQ may have up to 0.05 more badness.
    score: badness
    of: &lvq {algorithm: lvq, filter: none}
    against: *kmeans
    expect: no_worse
    margin: 0.05
  C8b:
    says: Simple clustering is worse than k-means.
    section: *section
    procedure: The threshold is set to give few clusters. Threshold 1 gives about five, as k-means has.
    score: badness
    of: {algorithm: simple, threshold: 1}
    against: *kmeans
    expect: worse
  C8c:
    says: C8b holds whichever cluster count the thesis set.
    section: *section
    procedure: Its cluster count is lost, so the thresholds 0.5, 0.7 and 1 are compared separately.
    score: badness
    of: {algorithm: simple, threshold: [0.5, 0.7, 1]}
    against: *kmeans
    apart: cell
    expect: worse
  C9:
    says: Mode and median filtering help on some images only.
    section: *section
    procedure: Each filter follows LVQ, and must reduce badness on 5% to 95% of the images.
    score: badness
    of: {algorithm: lvq, filter: [mode, median]}
    against: *lvq
    apart: filter
    share: [0.05, 0.95]
