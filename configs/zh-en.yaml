# Chinese to English in ten minutes on two CPU cores, from Tatoeba's everyday sentences.
#
# Unpack cmn.txt from https://www.manythings.org/anki/cmn-eng.zip into the current folder. It has
# three columns: English, Chinese and an attribution (Tatoeba's contributors, CC BY 2.0).
# For English to Chinese, swap the two languages and write `columns: [0, 1]`.

data:
  source_lang: zh
  target_lang: en
  train: {path: cmn.txt, columns: [1, 0]}  # the source and target columns, counted from 0
  valid: 1000             # pairs taken out of train, and used to choose the best model
  test: 1000              # also taken out of train; scored once, when training ends
  # Or use a million pairs from the Hugging Face hub, with a larger model and hours of training:
  # train: {dataset: Helsinki-NLP/opus-100, name: en-zh, split: train}
  # valid: {dataset: Helsinki-NLP/opus-100, name: en-zh, split: validation}
  # test: {dataset: Helsinki-NLP/opus-100, name: en-zh, split: test}

tokenizer:
  # Single characters fill at most half of the vocabulary. Rarer ones are encoded as bytes.
  vocab_size: 4000        # an upper limit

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
  dropout: 0.15

train:
  max_minutes: 10         # if you change this, the learning rate still reaches zero at the end
  optimizer: muon
  learning_rate: 0.02
  weight_decay: 0.1
  batch_tokens: 1800      # target tokens in one batch
  ramp_epochs: 4          # batch size and dropout grow during these epochs; this helps short runs
  validate_every: 5000    # in steps; each validation uses some seconds of max_minutes

decode:
  beam: 5
