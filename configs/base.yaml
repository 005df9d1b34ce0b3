# The classic Transformer, narrow enough to train in two minutes on a laptop.
#
# For real data, replace the three corpora below:
#   train: corpus/train        # the line-aligned files corpus/train.en and corpus/train.de
#   valid: 1000                # pairs to hold out of train, or a corpus
#   test: null
# For the paper's full width, set dim: 512, ffn_dim: 2048 and dropout: 0.1, and remove
# learning_rate and the limits. That needs a GPU; on a CPU, start from `mtrain init multi30k`.

data:
  source_lang: en
  target_lang: de
  # The demo corpus is made up, from a small grammar. A score on it says nothing about real text.
  train: {builtin: demo, split: train}
  valid: {builtin: demo, split: validation}  # chooses the best model
  test: {builtin: demo, split: test}         # scored once, when training ends

tokenizer:
  vocab_size: 2000        # a ceiling; both languages share the subwords

model:
  encoder_layers: 6
  decoder_layers: 6
  heads: 8
  dim: 64                 # features a token
  ffn_dim: 256            # units inside a feed-forward block
  positions: sinusoidal   # or rotary
  activation: relu        # or gelu, swiglu
  norm: post              # or pre
  dropout: 0.0

train:
  # Training ends at the first limit reached, and the learning rate falls to zero on the way there.
  max_epochs: 6
  max_minutes: 2
  learning_rate: 0.005
  batch_tokens: 768       # target subwords in one update
  validate_every: 400     # steps
