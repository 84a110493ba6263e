name: all
pool: [local, lab]
project: vision
budget: 50
defaults: &usual {retries: 1, env: {MODE: fast}, resources: {cpus: 1}}
steps:
  prepare: {run: echo $size, params: {size: 3, deep: {a: [1, 2]}}, outputs: [data, {path: "x${size}", optional: true}], save: [data]}
  train:
    matrix: {rate: [0.1, 1e-3], seed: 1..3, cores: [1, 2]}
    repeat: 2
    inputs: {data: "prepare:data", last: "previous:model", big: {source: /data, mount: true, version: 3}}
    setup: [module load cuda]
    run: ./train "$rate"
    check: test -s model
    ok_exit: [0, 3]
    resources: {cpus: "${cores}", gpus: 0.5, memory: 4GB, time: 1h30m, gpu_type: A100}
    outputs: [model]
    tolerate: 5%
    heartbeat: 30s
  score: {each: train, inputs: ["train:model"], run: ./score, image: "registry:5000/a/b:1", container: {mounts: ["/a:/b:ro"]}, priority: 2}
  table: {rows: rows.csv, run: echo $name, after: [prepare], secrets: [TOKEN], files: ["*.csv"], outputs: [o], publish: "s3://bucket/out"}
  cases: {folders: "cases/*", run: ./go, outputs: ["*.log"], inputs: {w: {source: "https://example.org/w.tgz", extract: true}}}
  listed:
    tasks:
      - {name: warm, run: ./md 300, outputs: [xyz], dataset: corpus}
      - {name: cool, run: ./md 100, inputs: {start: "warm:xyz"}, workspace: resume, mlsteam: placeholders}
  boxed: {module: module, merge: nested, params: {count: 2, scale: {y: 3}}, inputs: {points: "prepare:data"}}
