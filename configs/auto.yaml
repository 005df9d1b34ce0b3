# Put in your two languages and your file. `preset: auto` chooses all the rest, and says why.
# Any key that you add wins over its choice.

preset: auto
data:
  source_lang: en
  target_lang: de
  train: translations.tsv  # or TMX, XLIFF, PO, CSV, Excel, a folder, or a list of them
train: {max_minutes: 10}
