device: auto
threads: null
output_dir: modern
seed: 3
data:
  source_lang: en
  target_lang: de
  train:
  - numbers
  valid: 10
  test: 10
  max_length: 256
  clean:
    empty: true
    too_long: true
tokenizer:
  type: bpe
  vocab_size: 400
  model: null
model:
  dim: 16
  heads: 2
  ffn_dim: 32
  encoder_layers: 1
  decoder_layers: 1
  dropout: 0.1
  attention_dropout: 0.0
  activation_dropout: 0.0
  activation: swiglu
  norm: pre
  positions: rotary
  bias: false
  encoder_attention:
    band: 1
    block: null
    global: null
    random: 2
  decoder_attention:
    band: null
    block: 2
    global: 1
    random: 1
train:
  max_steps: 250
  max_epochs: null
  max_minutes: null
  patience: 10
  select_by: chrf
  optimizer: muon
  learning_rate: 0.02
  schedule: auto
  warmup_steps: null
  weight_decay: 0.01
  label_smoothing: 0.1
  clip_norm: 1.0
  average_decay: null
  batch_tokens: 256
  micro_batch_tokens: null
  ramp_epochs: null
  log_every: 250
  validate_every: 500
decode:
  beam: 5
  length_penalty: 1.0
  max_length: null
  batch_size: 64
