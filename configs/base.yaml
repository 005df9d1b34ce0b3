# The classic Transformer, made small enough to train in two minutes on a laptop.
#
# For real data, replace the three corpora below:
#   train: corpus/train        # reads the line-aligned files corpus/train.en and corpus/train.de
#   valid: 1000                # takes 1,000 pairs out of train; you can also name a corpus
#   test: null
# For the base model of "Attention Is All You Need", set dim: 512, ffn_dim: 2048 and dropout: 0.1,
# and remove learning_rate, max_epochs and max_minutes. That model needs a GPU. On a CPU, start
# from `mtrain init multi30k` instead.

data:
  source_lang: en
  target_lang: de
  # The demo corpus is generated from a small grammar. A score on it says nothing about real text.
  train: {builtin: demo, split: train}
  valid: {builtin: demo, split: validation}  # used to choose the best model
  test: {builtin: demo, split: test}         # scored once, when training ends

tokenizer:
  vocab_size: 2000        # an upper limit; both languages share one vocabulary

model:
  encoder_layers: 6
  decoder_layers: 6
  heads: 8
  dim: 64                 # the size of each token's vector
  ffn_dim: 256            # the hidden size of a feed-forward block
  positions: sinusoidal   # or rotary
  activation: relu        # or gelu, swiglu
  norm: post              # or pre
  dropout: 0.0

train:
  # Training ends when it reaches either limit. The learning rate falls to zero by then.
  max_epochs: 6
  max_minutes: 2
  learning_rate: 0.005
  batch_tokens: 768       # target tokens in one batch
  validate_every: 400     # in steps
