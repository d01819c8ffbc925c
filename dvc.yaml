# Every study on its generated data. experiments/publish.py runs them on the real sets too.
stages:
  study:
    foreach:
      - wesolkowski_distances
      - wesolkowski_edges
      - wesolkowski_clustering
      - colorimetric_texture
      - colorimetric_algorithms
      - colorimetric_spaces
      - dark_noise
      - strong_detector
      - robustness
      - tune_edges
      - tune_regions
      - classes
      - best_edges
      - best_boundaries
      - best_regions
      - best_hierarchy
    do:
      cmd: harness run experiment=${item}
      deps:
        - experiments/${item}.yaml
        - experiments/reference
        - conf
        - harness
        - uv.lock
        - .python-version
      outs:
        - results/${item}/summary.csv: {cache: false}
        - results/${item}/report.html: {cache: false}
      metrics:
        - results/${item}/metrics.json: {cache: false}
