# A model that translates whole documents, using sparse self-attention.
#
# This is a starting point for your own corpus. We have not trained it to a useful score. Put each
# document on one line of documents/train.en, and its translation on the same line of
# documents/train.de. You need many thousands of documents, and a GPU.
#
# With these patterns, the time and memory of self-attention grow linearly with a document's length.
# Cross-attention is not sparse, so its time grows with source length times target length. With
# several thousand tokens on each side, it takes most of the time.

data:
  source_lang: en
  target_lang: de
  train: documents/train
  valid: 50               # documents taken out of train; only a few, as they translate slowly
  max_length: 4096        # tokens per side, up to 16384; longer pairs are dropped and counted

tokenizer:
  vocab_size: 16000

model:
  encoder_layers: 6
  decoder_layers: 2       # use only a few, because each has full cross-attention
  heads: 4
  dim: 256
  ffn_dim: 768
  positions: rotary
  activation: swiglu
  norm: pre
  bias: false
  dropout: 0.1
  encoder_attention:      # a token attends to all of the following:
    band: 64              # the 64 tokens before it and the 64 after it
    global: 3             # the first three tokens; these also attend to every token
    random: 2             # two random tokens, which differ in each layer
  decoder_attention:      # the same kinds of pattern, but a token never attends to later tokens
    band: 128
    global: 1

train:
  max_epochs: 30
  learning_rate: 0.01
  weight_decay: 0.1
  batch_tokens: 16384     # target tokens in one batch, which is several documents
  validate_every: 1000
  select_by: loss         # with only a few long documents, the loss is less noisy than chrF

decode:
  beam: 2
  batch_size: 8
