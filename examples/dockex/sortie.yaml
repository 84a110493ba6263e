# Dockex modules, which need Docker or Podman. Then: sortie results last --trials
name: blobs
defaults: {cache: true}
steps:
  load:
    module: modules/load
    params: {count: 200}
  features:
    module: modules/features
    merge: nested
    params: {scale: {y: 0.5}}
    inputs: {points: "load:points"}
    save: false
  classify:
    inputs: {train: "features:train", test: "features:test"}
    tasks:
      - module: modules/classifiers/centroid
      - module: modules/classifiers/neighbour
      - {module: modules/classifiers/threshold, params: {at: 0.8}}
  score:
    module: modules/score
    each: classify
    inputs: {predictions: "classify:predictions"}
