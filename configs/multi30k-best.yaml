# Our best recipe for one hour of training on Multi30k on a CPU. It suits any corpus of a few tens
# of thousands of pairs, when there is enough time for many epochs.
#
# Papers report BLEU on lower-cased, tokenised text, so this recipe trains on that. Download it with
#   git clone https://github.com/multi30k/dataset multi30k
# To score as the papers do, run `mtrain evaluate --ckpt runs/multi30k-best --tokenize none`.
# For your own data, change the two languages and the three corpora. It need not be tokenised.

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
  max_epochs: 60          # training ends at either limit; the learning rate falls to zero by then
  max_minutes: 58
  optimizer: muon
  learning_rate: 0.02
  weight_decay: 0.1
  consistency: 2          # trains two passes with different dropout to agree; takes twice as long
  batch_tokens: 2400      # target tokens in one batch
  ramp_epochs: 4          # batch size and dropout grow during these epochs; then consistency starts
  validate_every: 2000

decode:
  beam: 5
