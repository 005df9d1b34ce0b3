# What .ci/run trains: seconds of the demo corpus. Only steps limit it, so that a slow machine
# reaches the same score.
extends: ../configs/base.yaml
output_dir: runs/ci
device: cpu
data:
  valid: 50
tokenizer:
  vocab_size: 1000
model:
  encoder_layers: 1
  decoder_layers: 1
  heads: 4
  ffn_dim: 128
  norm: pre
train:
  max_steps: 250
  max_minutes: null
  learning_rate: 0.02
decode:
  beam: 1
