data:
  source_lang: en
  target_lang: de
  train: translations.tmx
  valid: 500
tokenizer:
  trim: true
train:
  init_from: hf:google-t5/t5-small
  max_minutes: 5
