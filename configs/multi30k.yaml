# A small, modern Transformer that trains in ten minutes on two CPU cores.
#
# This recipe downloads Multi30k (29,000 English-German image captions; Elliott et al., 2016)
# from the Hugging Face hub. For your own data, change the two languages and the three corpora:
#   train: corpus/train        # reads the line-aligned files corpus/train.en and corpus/train.de
#   valid: 1000                # takes 1,000 pairs out of train; you can also name a corpus
#   test: null
# Any key can also be set on the command line: --set train.max_minutes=2

data:
  source_lang: en
  target_lang: de
  train: {dataset: bentrevett/multi30k, split: train}
  valid: {dataset: bentrevett/multi30k, split: validation}  # used to choose the best model
  test: {dataset: bentrevett/multi30k, split: test}         # scored once, when training ends

tokenizer:
  vocab_size: 4000        # an upper limit; a larger vocabulary makes the output layer slower

model:
  encoder_layers: 4
  decoder_layers: 2       # fewer decoder layers translate faster, and lose little quality
  heads: 4
  dim: 128                # the size of each token's vector
  ffn_dim: 256            # the hidden size of a feed-forward block
  positions: rotary
  activation: swiglu
  norm: pre
  bias: false
  dropout: 0.1            # raise it for a smaller corpus or a longer run

train:
  max_minutes: 10         # if you change this, the learning rate still reaches zero at the end
  optimizer: muon
  learning_rate: 0.02
  weight_decay: 0.05
  batch_tokens: 2400      # target tokens in one batch
  ramp_epochs: 4          # batch size and dropout grow during these epochs; this helps short runs
  validate_every: 1500    # in steps; each validation uses some seconds of max_minutes

decode:
  beam: 5
