device: cpu
threads: 1
output_dir: run
seed: 1
data:
  source_lang: en
  target_lang: de
  train:
  - train
  valid:
  - valid
  test: null
  max_length: 256
  clean:
    empty: true
    too_long: true
    untranslated: true
    length_ratio: true
    overlap: true
    duplicate: true
  cache_dir: null
tokenizer:
  type: bpe
  vocab_size: 300
  model: null
model:
  dim: 8
  heads: 2
  ffn_dim: 8
  encoder_layers: 1
  decoder_layers: 1
  dropout: 0.1
  attention_dropout: 0.0
  activation_dropout: 0.0
  activation: relu
  norm: post
  positions: sinusoidal
  bias: true
  encoder_attention: null
  decoder_attention: null
train:
  max_steps: 12
  max_epochs: null
  max_minutes: null
  patience: 10
  select_by: loss
  optimizer: muon
  learning_rate: null
  schedule: auto
  warmup_steps: null
  weight_decay: 0.01
  label_smoothing: 0.1
  clip_norm: 1.0
  average_decay: 0.5
  batch_tokens: 120
  micro_batch_tokens: null
  ramp_epochs: null
  log_every: 2
  validate_every: 4
  save_every: 500
  keep_checkpoints: 2
  init_from: null
  precision: auto
  tensorboard: false
decode:
  beam: 2
  length_penalty: 1.0
  max_length: 6
  batch_size: 64
