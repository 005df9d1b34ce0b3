# The best that we know how to get from Multi30k in an hour on a CPU. It suits any corpus of a few
# tens of thousands of pairs, where the data runs out before the time does.
#
# Papers score on the lower-cased, tokenised text, so this recipe trains on it. Get it with
#   git clone https://github.com/multi30k/dataset multi30k
# and score as they do, with `mtrain evaluate --ckpt runs/multi30k-best --tokenize none`.
# For your own data, change the two languages and the three corpora. Plain text is fine.

data:
  source_lang: en
  target_lang: de
  train: multi30k/data/task1/tok/train.lc.norm.tok
  valid: multi30k/data/task1/tok/val.lc.norm.tok
  test: multi30k/data/task1/tok/test_2016_flickr.lc.norm.tok

tokenizer:
  vocab_size: 5000

model:
  encoder_layers: 4
  decoder_layers: 3
  heads: 4
  dim: 128
  ffn_dim: 256
  positions: rotary
  activation: swiglu
  norm: pre
  bias: false
  dropout: 0.2

train:
  max_epochs: 60          # the learning rate falls to zero on the way to the nearer limit
  max_minutes: 58
  optimizer: muon
  learning_rate: 0.02
  weight_decay: 0.1
  consistency: 2          # two passes under different dropout learn to agree, at twice the cost
  batch_tokens: 2400      # target subwords in one update
  ramp_epochs: 4          # until then, smaller batches, less dropout and a single pass
  validate_every: 2000

decode:
  beam: 5
