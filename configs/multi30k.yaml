# A small, modern Transformer that learns what it can in ten minutes on two CPU cores.
#
# As it stands, it downloads Multi30k (29,000 English-German image captions; Elliott et al., 2016)
# from the Hugging Face hub. For your own data, change the two languages and the three corpora:
#   train: corpus/train        # the line-aligned files corpus/train.en and corpus/train.de
#   valid: 1000                # pairs to hold out of train, or a corpus
#   test: null
# Any key can also be set on the command line: --set train.max_minutes=2

data:
  source_lang: en
  target_lang: de
  train: {dataset: bentrevett/multi30k, split: train}
  valid: {dataset: bentrevett/multi30k, split: validation}  # chooses the best model
  test: {dataset: bentrevett/multi30k, split: test}         # scored once, when training ends

tokenizer:
  vocab_size: 4000        # a ceiling; the output layer's cost grows with it

model:
  encoder_layers: 4
  decoder_layers: 2       # a shallow decoder loses little, and translates faster
  heads: 4
  dim: 128                # features a token
  ffn_dim: 256            # units inside a feed-forward block
  positions: rotary
  activation: swiglu
  norm: pre
  bias: false
  dropout: 0.1            # raise it for a smaller corpus or a longer run

train:
  max_minutes: 10         # the learning rate falls to zero on the way there, whatever the limit
  optimizer: muon
  learning_rate: 0.02
  weight_decay: 0.05
  batch_tokens: 2400      # target subwords in one update
  ramp_epochs: 4          # until then, smaller batches and less dropout, which suit a short run
  validate_every: 1500    # steps; each validation takes seconds from training

decode:
  beam: 5
