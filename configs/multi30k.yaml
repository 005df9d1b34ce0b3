# A small, modern Transformer that trains in ten minutes on two CPU cores.
#
# This recipe downloads Multi30k (29,000 English-German image captions; Elliott et al., 2016)
# from the Hugging Face hub. For your own data, change the two languages and the three corpora:
#   train: corpus/train        # reads the line-aligned files corpus/train.en and corpus/train.de
#   valid: 1000                # takes 1,000 pairs out of train; you can also name a corpus
#   test: null
# Any key can also be set on the command line: --set train.max_minutes=2

preset: auto              # chooses the model's size and all other settings, and prints why

data:
  source_lang: en
  target_lang: de
  train: {dataset: bentrevett/multi30k, split: train}
  valid: {dataset: bentrevett/multi30k, split: validation}  # used to choose the best model
  test: {dataset: bentrevett/multi30k, split: test}         # scored once, when training ends

train:
  max_minutes: 10         # the preset fits the model and the learning rate to this limit

decode:
  beam: 5
