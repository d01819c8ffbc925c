description: Gabor filters against fractal dimension, from part II of the colorimetric thesis.
tune: {folds: null} # As in the thesis, nothing is held out.
rank_by: badness
data: mosaics
scores: [regions, error_vector]
error_vector: {texture: 0} # The texture error is itself a fractal dimension, and would favour that side.
grid:
  - {algorithm: gabor, enhance: [none, sobel, kasinski], mask_size: [16, 24, 32], min_size: 0}
  - {algorithm: gabor, bank: large, min_size: 0}
  - {algorithm: fractal, kind: [information, capacity], enhance: [none, sobel, kasinski], min_size: 0}
  - {algorithm: fractal, merge: 0, min_size: 0}
  - {algorithm: [glcm, edge_histogram], min_size: 0}
  - {algorithm: [split_merge, colour_texture, joint], k: 8}
  # Coarser partitions, so that C4b can match the segment counts.
  - {algorithm: split_merge, split: 0.3, merge: 0.5}
  - {algorithm: split_merge, split: 0.4, merge: 0.6}
  - {algorithm: split_merge, split: 0.5, merge: 0.7}
  - {algorithm: split_merge, split: 0.6, merge: 0.8}
  - {algorithm: split_merge, split: 0.8, merge: 0.8}
  - {algorithm: split_merge, split: 1, merge: 1}
  - {algorithm: split_merge, split: 1.3, merge: 1.3}
claims:
  C1:
    says: Enhancement improves Gabor segmentation.
    section: &gabor_conclusions Gabor Filters, Conclusions
    procedure: &each_mask Four filters, then merging by colour. The mask size is lost, so 16, 24 and 32 pixels are compared separately.
    score: badness
    where: &four_filters {algorithm: gabor, bank: small, merge: 0.3}
    of: {enhance: [sobel, kasinski]}
    against: {enhance: none}
    each: mask_size
    apart: enhance
  C2a:
    says: Gabor filters do better on Sobel's edges than on Kasinski's.
    section: &extractors Fractal Dimension, Fine Local Derivative Discontinuity Extractors
    procedure: *each_mask
    score: badness
    where: *four_filters
    of: {enhance: sobel}
    against: {enhance: kasinski}
    each: mask_size
  C2b:
    says: Fractal dimension does better on Kasinski's edges than on Sobel's.
    section: *extractors
    procedure: The information and capacity dimensions separately, then merging by colour.
    score: badness
    where: {algorithm: fractal, merge: 0.3}
    of: {enhance: kasinski}
    against: {enhance: sobel}
    each: kind
  C3a:
    says: Fractal dimension has less badness than Gabor filters.
    section: &comparison Fractal Dimension, Comparison With Gabor Filters
    procedure: Each dimension on Kasinski's edges, against four filters on Sobel's at each image's best mask size. The texture error has weight 0.
    score: badness
    of: &dimensions {algorithm: fractal, enhance: kasinski, merge: 0.3}
    against: &gabor {algorithm: gabor, bank: small, enhance: sobel, merge: 0.3}
    apart: kind
    take: best
  C3b:
    says: Fractal dimension takes less time than Gabor filters.
    section: *comparison
    procedure: The measured seconds of those configurations, averaged over mask sizes. The thesis reports no times.
    score: seconds
    of: *dimensions
    against: *gabor
  C4a:
    says: The information and capacity dimensions are about level.
    section: *comparison
    procedure: On Kasinski's edges. Their badness must be within 25%.
    score: badness
    where: *dimensions
    of: {kind: information}
    against: {kind: capacity}
    ratio: &level [0.8, 1.25]
  C4b:
    says: Fractal dimension and split-and-merge are about level.
    section: *comparison
    procedure: Badness falls as segments multiply, and the thesis's split-and-merge had fewer. So each image takes the split-and-merge with the nearest segment count.
    score: badness
    of: *dimensions
    against: {algorithm: split_merge}
    apart: kind
    match: segments
    ratio: *level
  C5:
    says: Merging by colour cuts the texture segments about tenfold.
    section: *comparison
    procedure: The thesis has thousands of fractal segments without colour, and several hundred with it. The ratio must be 5 to 20.
    score: segments
    where: {algorithm: fractal, kind: information, enhance: kasinski}
    of: {merge: 0}
    against: {merge: 0.3}
    ratio: [5, 20]
  C6a:
    says: Sixteen Gabor filters improve on four.
    section: *gabor_conclusions
    procedure: On Sobel's edges. The four filters have each image's best mask size, and the sixteen have 32 pixels.
    score: badness
    of: &sixteen_filters {algorithm: gabor, bank: large}
    against: *gabor
    take: best
  C6b:
    says: The improvement is not in proportion to the cost.
    section: *gabor_conclusions
    procedure: As for C6a. Four times the convolutions must leave more than a quarter of the badness.
    score: badness
    of: *sixteen_filters
    against: *gabor
    take: best
    ratio: [0.25, .inf]
