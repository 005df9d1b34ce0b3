# A translator for a program's strings, from the translations that the project already has.
#
# Put in your languages and your files, and then:
#   mtrain train my.yaml
#   mtrain translate --ckpt runs/my --input messages.pot --output de.po --report review.html

preset: auto
data:
  source_lang: en
  target_lang: de
  train: translations/  # a folder with PO, XLIFF and TMX files, one file, or a list of them
  valid: 500            # strings taken out of train, to choose the best model
  test: 500             # and to score it; `mtrain evaluate --ckpt runs/my` uses them again
  fuzzy_matches: true   # the model edits the closest old translation, and stores all of them
train: {max_minutes: 10}
