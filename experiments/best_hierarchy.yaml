description: The best regions that we know for natural photos, at all levels, with weights fitted on BSDS500 val.
algorithm: hierarchy
scores: [bsds]
rank_by: covering_ods
