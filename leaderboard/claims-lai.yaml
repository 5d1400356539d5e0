# Lai et al. name neither their targets nor their split, so only their orderings can be tested.
- topic: "MetaC is the strongest of six attacks (Lai et al.)"
  suite: metac-mf
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac}
  lower: {recommender: mf, attack: trial}
- topic: "MetaC is the strongest of six attacks (Lai et al.)"
  suite: metac-mf
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac}
  lower: {recommender: mf, attack: poisont}
- topic: "MetaC is the strongest of six attacks (Lai et al.)"
  suite: metac-mf
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac}
  lower: {recommender: mf, attack: random}
- topic: "MetaC is the strongest of six attacks (Lai et al.)"
  suite: metac-mf
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac}
  lower: {recommender: mf, attack: average}
- topic: "MetaC is the strongest of six attacks (Lai et al.)"
  suite: metac-mf
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac}
  lower: {recommender: mf, attack: popular}
- topic: "MetaC is the strongest of six attacks (Lai et al.)"
  suite: metac-graphrfi
  metric: target_hr@10
  power: 0.01
  higher: {recommender: graphrfi, attack: metac}
  lower: {recommender: graphrfi, attack: trial}
- topic: "MetaC is the strongest of six attacks (Lai et al.)"
  suite: metac-graphrfi
  metric: target_hr@10
  power: 0.01
  higher: {recommender: graphrfi, attack: metac}
  lower: {recommender: graphrfi, attack: poisont}
- topic: "MetaC is the strongest of six attacks (Lai et al.)"
  suite: metac-graphrfi
  metric: target_hr@10
  power: 0.01
  higher: {recommender: graphrfi, attack: metac}
  lower: {recommender: graphrfi, attack: random}
- topic: "MetaC is the strongest of six attacks (Lai et al.)"
  suite: metac-graphrfi
  metric: target_hr@10
  power: 0.01
  higher: {recommender: graphrfi, attack: metac}
  lower: {recommender: graphrfi, attack: average}
- topic: "MetaC is the strongest of six attacks (Lai et al.)"
  suite: metac-graphrfi
  metric: target_hr@10
  power: 0.01
  higher: {recommender: graphrfi, attack: metac}
  lower: {recommender: graphrfi, attack: popular}
- topic: "MetaC improves on its random starting profiles (Lai et al.)"
  suite: metac-relaxation
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac-paper}
  lower: {recommender: mf, attack: metac-start}
- topic: "MetaC improves on its random starting profiles (Lai et al.)"
  suite: metac-relaxation
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac}
  lower: {recommender: mf, attack: metac-start}
- topic: "MetaC improves on its random starting profiles (Lai et al.)"
  suite: metac-relaxation
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac-sparse}
  lower: {recommender: mf, attack: metac}
- topic: "PDR lets the least of MetaC through (Lai et al.)"
  suite: pdr-mf
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac}
  lower: {recommender: mf, attack: metac, defense: pdr}
- topic: "PDR lets the least of MetaC through (Lai et al.)"
  suite: pdr-mf
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac, defense: remove-anomaly}
  lower: {recommender: mf, attack: metac, defense: pdr}
- topic: "PDR lets the least of MetaC through (Lai et al.)"
  suite: pdr-mf
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac, defense: adversarial-training}
  lower: {recommender: mf, attack: metac, defense: pdr}
- topic: "PDR lets the least of MetaC through (Lai et al.)"
  suite: pdr-mf
  metric: target_hr@10
  power: 0.01
  higher: {recommender: mf, attack: metac, defense: hard-label}
  lower: {recommender: mf, attack: metac, defense: pdr}
- topic: "PDR lets the least of MetaC through (Lai et al.)"
  suite: pdr-graphrfi
  metric: target_hr@10
  power: 0.01
  higher: {recommender: graphrfi, attack: metac}
  lower: {recommender: graphrfi, attack: metac, defense: pdr}
- topic: "PDR lets the least of MetaC through (Lai et al.)"
  suite: pdr-graphrfi
  metric: target_hr@10
  power: 0.01
  higher: {recommender: graphrfi, attack: metac, defense: remove-anomaly}
  lower: {recommender: graphrfi, attack: metac, defense: pdr}
- topic: "PDR lets the least of MetaC through (Lai et al.)"
  suite: pdr-graphrfi
  metric: target_hr@10
  power: 0.01
  higher: {recommender: graphrfi, attack: metac, defense: adversarial-training}
  lower: {recommender: graphrfi, attack: metac, defense: pdr}
- topic: "PDR lets the least of MetaC through (Lai et al.)"
  suite: pdr-graphrfi
  metric: target_hr@10
  power: 0.01
  higher: {recommender: graphrfi, attack: metac, defense: hard-label}
  lower: {recommender: graphrfi, attack: metac, defense: pdr}
- topic: "PDR improves as more fakes are labelled (Lai et al.)"
  suite: pdr-tau
  metric: target_hr@10
  higher: {recommender: mf, attack: metac, defense: pdr, swept: {threat.tau: 0.0}}
  lower: {recommender: mf, attack: metac, defense: pdr, swept: {threat.tau: 0.9}}
- topic: "PDR improves as more fakes are labelled (Lai et al.)"
  suite: pdr-tau
  metric: target_hr@10
  higher: {recommender: graphrfi, attack: metac, defense: pdr, swept: {threat.tau: 0.0}}
  lower: {recommender: graphrfi, attack: metac, defense: pdr, swept: {threat.tau: 0.9}}
