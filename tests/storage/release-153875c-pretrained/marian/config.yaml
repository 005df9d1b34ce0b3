device: cpu
threads: 1
output_dir: marian
seed: 1
data:
  source_lang: en
  target_lang: de
  train:
  - pairs.tsv
  valid:
  - path: pairs.tsv
    columns: null
    separator: null
    encoding: null
    weight: 1.0
  test: null
  max_length: 256
  clean:
    empty: false
    too_long: false
    untranslated: false
    length_ratio: false
    overlap: false
    duplicate: false
  augment: false
  cache_dir: null
tokenizer:
  type: bpe
  vocab_size: 8000
  model: null
  trim: false
model:
  dim: 16
  heads: 2
  ffn_dim: 24
  encoder_layers: 2
  decoder_layers: 2
  dropout: 0.0
  attention_dropout: 0.0
  activation_dropout: 0.0
  activation: silu
  norm: post
  positions: marian
  bias: true
  encoder_attention: null
  decoder_attention: null
  head_dim: null
  norm_type: layer
  norm_eps: 1.0e-05
  tied_output: true
  output_bias: true
  position_buckets: 32
  max_distance: 128
train:
  max_steps: 100
  max_epochs: null
  max_minutes: null
  patience: 10
  select_by: loss
  optimizer: adamw
  learning_rate: 0.02
  schedule: auto
  warmup_steps: null
  weight_decay: 0.0
  label_smoothing: 0.1
  consistency: 0.0
  clip_norm: 1.0
  average_decay: null
  batch_tokens: 3072
  micro_batch_tokens: null
  ramp_epochs: 2
  log_every: 45
  validate_every: 45
  save_every: 90
  keep_checkpoints: 2
  init_from: marian-base
  lora: 2
  base_share: 0.1
  precision: float32
  tensorboard: false
decode:
  beam: 1
  length_penalty: 1.0
  max_length: 20
  batch_size: 64
