name: birds
command: python train.py JOB_DIR
env: python:3.12
gpu: 1
params: {net: [small, large], rate: 0.1, shuffle: False}
input:
  - {source: birds, dest: data}
