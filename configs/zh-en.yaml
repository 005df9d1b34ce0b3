# Chinese to English in ten minutes on two CPU cores, from Tatoeba's everyday sentences.
#
# Unpack cmn.txt from https://www.manythings.org/anki/cmn-eng.zip into the working folder. Each of
# its rows is English, Chinese and an attribution (Tatoeba's contributors, CC BY 2.0).
# For English to Chinese, swap the two languages and write `columns: [0, 1]`.

data:
  source_lang: zh
  target_lang: en
  train: {path: cmn.txt, columns: [1, 0]}  # the source's column and the target's, counted from 0
  valid: 1000             # pairs held out of train; they choose the best model
  test: 1000              # likewise; scored once, when training ends
  # Or a million pairs from the Hugging Face hub. They need a larger model and hours of training.
  # train: {dataset: Helsinki-NLP/opus-100, name: en-zh, split: train}
  # valid: {dataset: Helsinki-NLP/opus-100, name: en-zh, split: validation}
  # test: {dataset: Helsinki-NLP/opus-100, name: en-zh, split: test}

tokenizer:
  vocab_size: 4000        # a ceiling; characters take half at most, and rarer ones are spelt in bytes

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
  dropout: 0.15

train:
  max_minutes: 10         # the learning rate falls to zero on the way there, whatever the limit
  optimizer: muon
  learning_rate: 0.02
  weight_decay: 0.1
  batch_tokens: 1800      # target subwords in one update
  ramp_epochs: 4          # until then, smaller batches and less dropout, which suit a short run
  validate_every: 5000    # steps; each validation takes seconds from training

decode:
  beam: 5
