# Adapts a pretrained model to your own translations, in five minutes on two CPU cores.
# It needs the extra `pretrained`: run pip install ".[pretrained]" in a clone of mtrain.
#
# Put in your languages and your file, and then:
#   mtrain train my.yaml
#   mtrain translate --ckpt runs/my "Save the file."
#   mtrain export --ckpt runs/my --output my-model --format transformers

data:
  source_lang: en
  target_lang: de
  train: translations.tmx # or XLIFF, PO, TSV, Excel, or a list of files
  valid: 300              # pairs taken out of train; the starting model is scored on them first
  test: null              # a corpus or a number of pairs, scored once at the end

tokenizer:
  trim: false             # true drops subwords that your text lacks, which NLLB needs on a laptop

train:
  # For most language pairs:  hf:Helsinki-NLP/opus-mt-en-de, with your two languages in the name
  # For rare languages:       hf:facebook/nllb-200-distilled-600M (non-commercial use only)
  # This one is small, and knows only English to German, French and Romanian:
  init_from: hf:google-t5/t5-small
  max_minutes: 5          # if you change this, the learning rate still reaches zero at the end
  lora: null              # 16 trains small adapters only, which NLLB needs on a laptop
  base_share: 0           # 0.3 mixes in the starting weights, so the model forgets less
