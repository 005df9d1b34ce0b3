# The base model and schedule of "Attention Is All You Need" (Vaswani et al., 2017) on WMT14
# English-German, 4.5 million pairs.
#
# We have not trained this recipe to the end, so we have no score for it. The paper trained for 12
# hours on eight GPUs. You need a GPU. The corpus is downloaded from the Hugging Face hub.

data:
  source_lang: en
  target_lang: de
  train: {dataset: wmt/wmt14, name: de-en, split: train}
  valid: {dataset: wmt/wmt14, name: de-en, split: validation}  # newstest2013
  test: {dataset: wmt/wmt14, name: de-en, split: test}         # newstest2014

tokenizer:
  type: bpe
  vocab_size: 37000

model:                    # these are also mtrain's defaults
  encoder_layers: 6
  decoder_layers: 6
  heads: 8
  dim: 512
  ffn_dim: 2048
  positions: sinusoidal
  activation: relu
  norm: post
  dropout: 0.1

train:
  max_steps: 100000
  patience: null          # no early stopping
  batch_tokens: 25000     # on one GPU, mtrain adds up the gradients of several micro-batches
  optimizer: adamw        # betas 0.9 and 0.98, epsilon 1e-9
  weight_decay: 0         # without weight decay, AdamW is plain Adam
  clip_norm: null
  schedule: inverse_sqrt  # the learning rate is dim^-0.5 * min(step^-0.5, step * warmup^-1.5)
  warmup_steps: 4000
  label_smoothing: 0.1
  average_decay: 0.9997   # a running average of the weights; the paper averages five checkpoints
  validate_every: 2000

decode:
  beam: 4
  length_penalty: 0.6     # a score is divided by length^0.6; the paper first adds 5 to the length
