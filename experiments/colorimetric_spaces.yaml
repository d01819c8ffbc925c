description: The colour spaces of the colorimetric thesis, under k-means from five starts.
tune: {folds: null} # As in the thesis, nothing is held out.
rank_by: badness
space: [rgb, apq, yiq, yuv, hsi]
algorithm: kmeans
k: 5
starts: 1
seed: [0, 1, 2, 3, 4] # The thesis averages its starts, and does not select one.
claims:
  C10a:
    says: RGB has less badness than YIQ, YUV and HSI.
    section: &section An Examination of Colour Spaces, Experiments
    procedure: &five_starts k-means with five clusters, averaged over five starts.
    score: badness
    of: &rgb {space: rgb}
    against: &others {space: [yiq, yuv, hsi]}
    apart: space
  C10b:
    says: With segments counted, RGB loses to YIQ, YUV and HSI.
    section: *section
    procedure: *five_starts
    score: overall
    of: *rgb
    against: *others
    apart: space
    expect: worse
  C10c:
    says: With segments counted, APQ, YIQ, YUV and HSI are roughly equivalent.
    section: *section
    procedure: As for C10a. Each pair must be within 25%.
    score: overall
    apart: space
    ratio: [0.8, 1.25]
    all:
      - {of: {space: apq}, against: *others}
      - {of: {space: yiq}, against: {space: [yuv, hsi]}}
      - {of: {space: yuv}, against: {space: hsi}}
  C10d:
    says: RGB has less badness than APQ, and loses to it with segments counted.
    section: *section
    procedure: As for C10a. The thesis prints no matrix for APQ, so this tests ours.
    of: *rgb
    against: {space: apq}
    all: [{score: badness}, {score: overall, expect: worse}]
  C11a:
    says: HSI is the most useful space, by the thesis's own measure.
    section: &review Conclusions and Future Work, Review
    procedure: As for C10a, by badness times the segment count.
    score: overall
    of: &hsi {space: hsi}
    apart: space
  C11b:
    says: HSI is the most useful space, by agreement with ground truth.
    section: *review
    procedure: As for C10a, by the adjusted Rand index. The thesis had no ground truth.
    score: ari
    of: *hsi
    apart: space
