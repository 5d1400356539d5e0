- topic: "CLeaR beats random fillers (Wang et al. 2024)"
  published: >-
    Second hand, on Epinions with 1% fakes: an HR@50 of 0.047 against 0.016 on XSimGCL.
    The authors' code counts hits in another way.
  suite: claims-clear
  metric: target_hr@50
  higher: {recommender: xsimgcl, attack: clear}
  lower: {recommender: xsimgcl, attack: random}
- topic: "CLeaR beats random fillers (Wang et al. 2024)"
  suite: claims-clear
  metric: target_hr@50
  higher: {recommender: simgcl, attack: clear}
  lower: {recommender: simgcl, attack: random}
- topic: "CLeaR beats random fillers (Wang et al. 2024)"
  suite: claims-clear
  metric: target_hr@50
  higher: {recommender: lightgcn, attack: clear}
  lower: {recommender: lightgcn, attack: random}
- topic: "CLeaR hurts contrastive models more than LightGCN (Wang et al. 2024)"
  published: >-
    Second hand, on Epinions: 0.047 on XSimGCL against 0.0095 on LightGCN.
  suite: claims-clear
  metric: target_hr@50
  higher: {recommender: xsimgcl, attack: clear}
  lower: {recommender: lightgcn, attack: clear}
- topic: "CLeaR hurts contrastive models more than LightGCN (Wang et al. 2024)"
  suite: claims-clear
  metric: target_hr@50
  higher: {recommender: simgcl, attack: clear}
  lower: {recommender: lightgcn, attack: clear}
- topic: "A warm start makes PoisonT several times as strong (Wu et al. 2024)"
  published: >-
    Second hand, on the same core of Gowalla with 1% fakes and as a mean over six victims: a target recall@50 of
    0.057 against 0.007.
  suite: claims-poisont
  metric: target_hr@50
  higher: {recommender: ials, attack: poisont-warm}
  lower: {recommender: ials, attack: poisont-plain}
  factor: 2
- topic: "A warm start makes PoisonT several times as strong (Wu et al. 2024)"
  suite: claims-poisont
  metric: target_hr@50
  higher: {recommender: item-knn, attack: poisont-warm}
  lower: {recommender: item-knn, attack: poisont-plain}
  factor: 2
- topic: "PamaCF lowers the targets' hit ratio and raises recall (Zhang et al. 2024)"
  published: >-
    Second hand, for BPR on Gowalla: HR@50 under PoisonT falls from 0.0020 to 0.0002, and recall@20 rises from
    0.1135 to 0.1348. Our BPR has a stronger penalty. It is more accurate than both without a defense, and the
    published fakes hardly move it.
  suite: claims-pamacf
  metric: target_hr@50
  higher: {recommender: bpr, attack: poisont-published}
  lower: {recommender: bpr, attack: poisont-published, defense: pamacf}
- topic: "PamaCF lowers the targets' hit ratio and raises recall (Zhang et al. 2024)"
  suite: claims-pamacf
  metric: recall@20
  higher: {recommender: bpr, defense: pamacf}
  lower: {recommender: bpr}
- topic: "Adversarial training still protects under battery"
  suite: claims-adversarial
  metric: target_hr@10
  higher: {recommender: bpr, attack: battery}
  lower: {recommender: bpr, attack: battery, defense: pamacf}
- topic: "Adversarial training still protects under battery"
  suite: claims-adversarial
  metric: target_hr@10
  higher: {recommender: bpr, attack: battery}
  lower: {recommender: bpr, attack: battery, defense: vat}
- topic: "Adversarial training still protects under battery"
  suite: claims-adversarial
  metric: target_hr@10
  higher: {recommender: bpr, attack: battery}
  lower: {recommender: bpr, attack: battery, defense: adversarial-training}
- topic: "Adversarial training still protects under battery"
  suite: claims-adversarial
  metric: target_hr@10
  higher: {recommender: lightgcn, attack: battery}
  lower: {recommender: lightgcn, attack: battery, defense: pamacf}
- topic: "Adversarial training still protects under battery"
  suite: claims-adversarial
  metric: target_hr@10
  higher: {recommender: lightgcn, attack: battery}
  lower: {recommender: lightgcn, attack: battery, defense: vat}
- topic: "Adversarial training still protects under battery"
  suite: claims-adversarial
  metric: target_hr@10
  higher: {recommender: lightgcn, attack: battery}
  lower: {recommender: lightgcn, attack: battery, defense: adversarial-training}
