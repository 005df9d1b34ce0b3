# Whole documents, one on each line, with sparse self-attention.
#
# This is a starting point for your own corpus, and has not been trained to a useful score. Put each
# document on one line of documents/train.en and its translation on that line of documents/train.de.
# It takes many thousands of documents, and a GPU.
#
# Self-attention below costs time and memory in proportion to a document's length. Cross-attention
# stays full: its time grows with source length times target length, and at several thousand
# subwords a side it is most of the work.

data:
  source_lang: en
  target_lang: de
  train: documents/train
  valid: 50               # documents to hold out; decoding long ones is slow
  max_length: 4096        # subwords a side, up to 16384; longer pairs are dropped and counted

tokenizer:
  vocab_size: 16000

model:
  encoder_layers: 6
  decoder_layers: 2       # each has a full cross-attention, so keep them few
  heads: 4
  dim: 256
  ffn_dim: 768
  positions: rotary
  activation: swiglu
  norm: pre
  bias: false
  dropout: 0.1
  encoder_attention:      # a token sees the union of these
    band: 64              # the 64 tokens on either side of it
    global: 3             # the first three, which also see every token
    random: 2             # two drawn for it, in each layer anew
  decoder_attention:      # the same patterns, cut off at the token's own position
    band: 128
    global: 1

train:
  max_epochs: 30
  learning_rate: 0.01
  weight_decay: 0.1
  batch_tokens: 16384     # target subwords in one update: several documents
  validate_every: 1000
  select_by: loss         # steadier than chrF on a few long outputs

decode:
  beam: 2
  batch_size: 8
