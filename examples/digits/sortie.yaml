# yaml-language-server: $schema=../../docs/sortie.schema.json
name: digits
defaults: {retries: 1, cache: true}
steps:
  prepare:
    files: [prepare.py, data/digits.csv.gz]
    run: python3 prepare.py
    outputs: [train.csv, test.csv]

  train:
    matrix: {rate: [0.1, 1e-2, 1e-4], seed: 1..2}
    params: {epochs: 10}
    files: [train.py, softmax.py]
    inputs: {train.csv: "prepare:train.csv"}
    run: python3 train.py --rate "$rate" --seed "$seed" --epochs "$epochs"
    resources: {cpus: 1, memory: 100MB, time: 5m}
    outputs: [model.json]

  score:
    each: train
    files: [score.py, softmax.py]
    inputs: {model.json: "train:model.json", test.csv: "prepare:test.csv"}
    run: python3 score.py
    outputs: [score.json]

  report:
    files: [report.py]
    inputs: {scores: "score:score.json"}
    run: python3 report.py
    outputs: [report.md]
