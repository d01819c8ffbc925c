description: The best boundaries that we know for natural photos, with weights fitted on BSDS500 val.
algorithm: multiscale
apply_absolute_threshold: 0.22
scores: [bsds]
